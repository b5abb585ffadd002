//! The keys that serde gives to fields.
//!
//! Any attribute that is not known here is an error, since it could make the two readers differ.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Field, LitStr, Token};

/// What the attributes of a struct say.
#[derive(Default)]
pub(crate) struct Style {
    pub transparent: bool,
    camel_case: bool,
}

impl Style {
    pub(crate) fn from_attributes(attributes: &[Attribute]) -> syn::Result<Self> {
        let mut style = Self::default();
        each_setting(attributes, |name, setting| {
            match name {
                "transparent" => style.transparent = true,
                "rename_all" if text(setting)? == "camelCase" => style.camel_case = true,
                _ => return Err(unsupported(setting)),
            }
            Ok(())
        })?;
        Ok(style)
    }

    /// The key of `field`, then its aliases.
    pub(crate) fn keys(&self, field: &Field) -> syn::Result<Vec<String>> {
        let name = field.ident.as_ref().map(|name| name.unraw().to_string()).unwrap_or_default();
        let mut keys = vec![if self.camel_case { camel_case(&name) } else { name }];
        each_setting(&field.attrs, |name, setting| {
            match name {
                "rename" => keys[0] = text(setting)?,
                "alias" => keys.push(text(setting)?),
                // The default of an `Option` is `None`. Any other absent field is left to serde.
                "borrow" | "default" if !setting.input.peek(Token![=]) => {}
                _ => return Err(unsupported(setting)),
            }
            Ok(())
        })?;
        Ok(keys)
    }
}

fn each_setting(
    attributes: &[Attribute],
    mut each: impl FnMut(&str, &ParseNestedMeta<'_>) -> syn::Result<()>,
) -> syn::Result<()> {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("serde")) {
        attribute.parse_nested_meta(|setting| {
            each(&setting.path.require_ident()?.to_string(), &setting)
        })?;
    }
    Ok(())
}

fn text(setting: &ParseNestedMeta<'_>) -> syn::Result<String> {
    Ok(setting.value()?.parse::<LitStr>()?.value())
}

fn unsupported(setting: &ParseNestedMeta<'_>) -> syn::Error {
    setting.error(
        r#"Skim follows only alias, borrow, default, rename, rename_all = "camelCase" and transparent"#,
    )
}

fn camel_case(snake_case: &str) -> String {
    let mut joined = String::new();
    for word in snake_case.split('_') {
        let mut letters = word.chars();
        let start =
            if joined.is_empty() { char::to_ascii_lowercase } else { char::to_ascii_uppercase };
        joined.extend(letters.next().as_ref().map(start));
        joined.extend(letters);
    }
    joined
}
