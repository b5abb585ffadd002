//! The data of the genai-prices project, and the search for a model in it.
//!
//! The crate takes longer to load all providers than most commands take to run. So it is given
//! one provider at a time, when a model of that provider is first met.

use std::path::Path;
use std::sync::OnceLock;

use genai_prices::{Calculator, PriceRequest, Usage};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::PriceError;
use super::listing::Listing;

pub(super) const BUNDLED: &str = include_str!("../../prices/data.json");
const BUNDLED_DATE: &str = include_str!("../../prices/date.txt");

/// These run a model on the user's own machine, so its maker's price does not apply.
const LOCAL_PROVIDERS: [&str; 6] = ["ollama", "lmstudio", "llama.cpp", "llamacpp", "vllm", "oss"];

/// The default is the bundled data.
#[derive(Default)]
pub(super) struct PriceData {
    providers: OnceLock<Vec<Provider>>,
    date: Option<String>,
    /// Knows every provider, each with one model that matches any name.
    directory: OnceLock<Option<Calculator>>,
}

#[derive(Deserialize)]
struct Provider {
    id: String,
    model_match: Option<Value>,
    provider_match: Option<Value>,
    fallback_model_providers: Option<Vec<String>>,
    models: Option<Box<RawValue>>,
    #[serde(skip)]
    calculator: OnceLock<Option<Calculator>>,
}

impl Provider {
    /// The provider with these `models`, in the project's format.
    fn to_json(&self, models: &str) -> String {
        let head = json!({
            "id": self.id,
            "name": self.id,
            "api_pattern": "-",
            "model_match": self.model_match,
            "provider_match": self.provider_match,
            "fallback_model_providers": self.fallback_model_providers,
        });
        format!(r#"{{"models":{models},{}"#, &head.to_string()[1..])
    }

    fn models(&self) -> &str {
        self.models.as_deref().map_or("[]", RawValue::get)
    }
}

impl PriceData {
    pub fn parse(path: &Path, text: &str) -> Result<Self, PriceError> {
        let providers: Vec<Provider> = serde_json::from_str(text)
            .map_err(|error| PriceError::new(path, Some(error.line()), error))?;
        // A fault must show now, and not as a model without a price.
        Calculator::from_json(text).map_err(|error| PriceError::new(path, None, error))?;
        let changed = path.metadata().and_then(|metadata| metadata.modified()).ok();
        let changed = changed.and_then(|time| jiff::Timestamp::try_from(time).ok());
        let date = changed.map_or("an unknown date".into(), |it| it.strftime("%F").to_string());
        Ok(Self { providers: providers.into(), date: Some(date), ..Self::default() })
    }

    pub fn date(&self) -> &str {
        self.date.as_deref().unwrap_or(BUNDLED_DATE.trim_ascii())
    }

    /// The price of `model` at `provider`. If the data has none, then that of the model's maker.
    pub fn find(&self, model: &str, provider: Option<&str>) -> Option<Listing<'_>> {
        // Gateways write `provider/model`.
        let prefixed = model.split_once('/').map(|(prefix, rest)| (Some(prefix), rest));
        let places = [(provider, model), prefixed.unwrap_or((None, model))];
        for (provider, name) in places {
            let Some(provider) = provider else { continue };
            if LOCAL_PROVIDERS.contains(&&*provider.to_lowercase()) {
                return None;
            }
            if let Some(listing) = self.find_at(Some(provider), name) {
                return Some(listing);
            }
        }
        // Only Bedrock has ids such as `us.anthropic.<model>`.
        let implied = model.contains("anthropic.").then_some("aws");
        self.find_at(implied, model).or_else(|| self.find_at(None, model.rsplit_once('/')?.1))
    }

    /// Without a `provider`, the model's name chooses one.
    fn find_at(&self, provider: Option<&str>, model: &str) -> Option<Listing<'_>> {
        let nothing = Usage::new();
        let mut request = PriceRequest::new(model, &nothing);
        request.provider_id = provider;
        let id = self.directory()?.calculate(&request).ok()?.provider_id;
        let provider = self.providers().iter().find(|known| known.id == id)?;

        let fallbacks = provider.fallback_model_providers.as_deref().unwrap_or_default();
        let mut searched: Vec<_> = self.providers().iter().collect();
        searched.retain(|other| other.id == id || fallbacks.contains(&other.id));
        let calculator = provider
            .calculator
            .get_or_init(|| calculator(searched.iter().map(|it| it.to_json(it.models()))));
        Listing::new(
            calculator.as_ref()?,
            &provider.id,
            model,
            searched.iter().map(|it| it.models()),
        )
    }

    fn providers(&self) -> &[Provider] {
        self.providers.get_or_init(|| serde_json::from_str(BUNDLED).expect("a test reads it"))
    }

    fn directory(&self) -> Option<&Calculator> {
        const ANY_MODEL: &str = r#"[{"id":"any","match":{"contains":""}}]"#;
        let providers = self.providers().iter().map(|provider| provider.to_json(ANY_MODEL));
        self.directory.get_or_init(|| calculator(providers)).as_ref()
    }
}

fn calculator(providers: impl Iterator<Item = String>) -> Option<Calculator> {
    Calculator::from_json(format!("[{}]", providers.collect::<Vec<_>>().join(","))).ok()
}
