//! `#[derive(Skim)]`. Use it as `harnesslens_adapter_api::json::Skim`, where it is documented.

mod names;

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Generics, parse_macro_input, parse_quote};

use crate::names::Style;

/// Implements `Skim` for a struct, going by its `serde` attributes.
#[proc_macro_derive(Skim, attributes(serde))]
pub fn derive_skim(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    implement(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn implement(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "Skim can be derived only for a struct"));
    };
    let style = Style::of(&input.attrs)?;
    let fields: Vec<_> = data.fields.members().collect();
    let body = match (&data.fields, &fields[..]) {
        (_, [only]) if style.transparent => quote!(self.#only.skim(json, at, depth)),
        (Fields::Named(_), _) if fields.len() <= 64 => object(&data.fields, &style)?,
        _ => return Err(Error::new_spanned(&input.ident, "Skim needs up to 64 named fields")),
    };

    let (name, generics) = (&input.ident, bounded(&input.generics));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            use ::core::option::Option;
            use ::harnesslens_adapter_api::json::{Skim, skim_object, skip_member};

            #[automatically_derived]
            impl #parameters Skim<'json> for #name #arguments #bounds {
                #[inline(always)]
                fn blank() -> Self {
                    Self { #(#fields: Skim::blank(),)* }
                }

                #[inline]
                fn skim(&mut self, json: &'json str, at: usize, depth: u8) -> Option<usize> {
                    #body
                }
            }
        };
    })
}

/// Reads an object. A known key is compared as written, which saves searching for its end. Each
/// field has a bit, which shows a repeated key and a missing one.
fn object(fields: &Fields, style: &Style) -> syn::Result<TokenStream> {
    let (mut by_initial, mut required) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, field) in fields.iter().enumerate() {
        let (name, kind, bit) = (&field.ident, &field.ty, 1_u64 << index);
        for key in style.keys(field)? {
            let written = format!("\"{key}\":").into_bytes();
            let (literal, length) = (Literal::byte_string(&written), written.len());
            by_initial.entry(written[1]).or_default().push(quote! {
                if member.starts_with(#literal) {
                    seen ^= #bit;
                    let end = self.#name.skim(json, at + #length, depth);
                    return if seen & #bit == 0 { Option::None } else { end };
                }
            });
        }
        required.push(quote!(if <#kind as Skim<'json>>::REQUIRED { #bit } else { 0 }));
    }
    let arms = by_initial.iter().map(|(initial, keys)| quote!(#initial => { #(#keys)* }));
    Ok(quote! {
        let mut seen = 0_u64;
        let end = skim_object(json, at, |at| {
            let member = json.as_bytes().get(at..)?;
            match *member.get(1)? {
                #(#arms)*
                _ => {}
            }
            skip_member(json, at)
        })?;
        ((0 #(| #required)*) & !seen == 0).then_some(end)
    })
}

/// `generics` with the lifetime of the JSON, from which every field may borrow.
fn bounded(generics: &Generics) -> Generics {
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let mut bounded = generics.clone();
    bounded
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(Skim<'json>)));
    bounded.params.insert(0, parse_quote!('json: #(#lifetimes)+*));
    bounded
}
