//! `#[derive(Skim)]`. Use it as `harnesslens_adapter_api::json::Skim`, where it is documented.

mod names;

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Generics, Variant, parse_macro_input, parse_quote};

use crate::names::Style;

/// Implements `Skim` for a type, going by its `serde` attributes.
#[proc_macro_derive(Skim, attributes(serde))]
pub fn derive_skim(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    implement(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// The names and texts of this crate's files. A macro is all that such a crate can export.
#[doc(hidden)]
#[proc_macro]
pub fn own_source(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let (lib, names) = (include_str!("lib.rs"), include_str!("names.rs"));
    quote!([("lib.rs", #lib), ("names.rs", #names)]).into()
}

fn implement(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (blank, body) = match &input.data {
        Data::Struct(data) => {
            let fields = data.fields.members();
            (quote!(Self { #(#fields: Skim::blank(),)* }), structure(input, &data.fields)?)
        }
        Data::Enum(data)
            if let Some(Variant { ident: first, .. }) = data.variants.first()
                && data.variants.iter().all(|variant| variant.fields.is_empty()) =>
        {
            (quote!(Self::#first), quote!(skim_by_parsing(self, json, at)))
        }
        _ => {
            return Err(Error::new_spanned(
                &input.ident,
                "Skim needs a struct or an enum of names",
            ));
        }
    };
    let name = &input.ident;
    let generics = bounded(&input.generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            use ::core::option::Option;
            use ::harnesslens_adapter_api::json::{Skim, skim_by_parsing, skim_object, skip_member};

            #[automatically_derived]
            impl #parameters Skim<'json> for #name #arguments #bounds {
                #[inline(always)]
                fn blank() -> Self {
                    #blank
                }

                #[inline]
                fn skim(&mut self, json: &'json str, at: usize, depth: u8) -> Option<usize> {
                    #body
                }
            }
        };
    })
}

fn structure(input: &DeriveInput, fields: &Fields) -> syn::Result<TokenStream> {
    let style = Style::from_attributes(&input.attrs)?;
    match (fields, &Vec::from_iter(fields.members())[..]) {
        (Fields::Named(_), _) if fields.len() <= 64 && !style.transparent => object(fields, &style),
        (_, [only]) => {
            // No key is read, but an attribute that is not supported is still an error.
            for field in fields {
                style.keys(field)?;
            }
            Ok(quote!(self.#only.skim(json, at, depth)))
        }
        _ => Err(Error::new_spanned(&input.ident, "Skim needs one field, or up to 64 named ones")),
    }
}

/// Reads an object. A known key is compared as written, which saves searching for its end. Each
/// field has a bit, which shows a repeated key and a missing one.
fn object(fields: &Fields, style: &Style) -> syn::Result<TokenStream> {
    let mut by_initial = BTreeMap::<_, Vec<_>>::new();
    let mut required = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let name = &field.ident;
        let kind = &field.ty;
        let bit = 1_u64 << index;
        for key in style.keys(field)? {
            let written = format!("\"{key}\":").into_bytes();
            let literal = Literal::byte_string(&written);
            let length = written.len();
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
    for parameter in bounded.type_params_mut() {
        parameter.bounds.push(parse_quote!(Skim<'json>));
    }
    bounded.params.insert(0, parse_quote!('json: #(#lifetimes)+*));
    bounded
}
