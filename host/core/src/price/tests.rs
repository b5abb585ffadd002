use std::fs;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use genai_prices::{Calculator, PriceRequest, UsageKey};
use harnesslens_adapter_api::event::{ModelResponse, UsageReport};
use harnesslens_adapter_api::{Timestamp, Usage};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

static BUNDLED: LazyLock<Prices> = LazyLock::new(Prices::default);
static WHOLE: LazyLock<Calculator> =
    LazyLock::new(|| Calculator::from_json(data::BUNDLED).unwrap());

const TODAY: &str = "2026-12-01T12:00:00Z";

fn usage([input, output, read, write]: [u64; 4]) -> Usage {
    let prompt = Usage::new().input(Some(input)).cache_read(Some(read));
    prompt.cache_creation(Some(write)).output(Some(output))
}

/// A call with 100,000 tokens of input, which cost a tenth of the rate for a million.
fn call(model: &str) -> ModelResponse<'_> {
    ModelResponse::new(usage([100_000, 0, 0, 0])).model(Some(model))
}

/// The dollars, or the name under which it has no rates.
fn priced_on(prices: &Prices, time: &str, call: ModelResponse<'_>) -> Result<f64, String> {
    match Pricer::new(prices).price(&call.into(), Timestamp::parse(time)) {
        Some(Price::Known(usd, _)) => Ok(usd.dollars()),
        Some(Price::NoRates(name)) => Err(name.to_string()),
        other => panic!("{other:?}"),
    }
}

fn priced(call: ModelResponse<'_>) -> Result<f64, String> {
    priced_on(&BUNDLED, TODAY, call)
}

fn loaded(name: &str, text: impl AsRef<[u8]>) -> Result<Prices, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    Prices::load(&folder.path().join(name)).map_err(|error| error.to_string())
}

#[test]
fn each_lane_has_its_rate() {
    // $1 input, $5 output, $0.10 read, $1.25 written, and $2 written for an hour.
    let usage = usage([1_000, 2_000, 30_000, 4_000]).cache_creation_1h(Some(1_000_u64));
    let haiku = ModelResponse::new(usage).model(Some("claude-haiku-4-5-20251001"));
    assert_eq!(priced(haiku), Ok((1_000.0 + 10_000.0 + 3_000.0 + 3_750.0 + 2_000.0) / 1e6));
}

#[test]
fn a_long_prompt_has_the_rates_of_its_date() {
    let long =
        |cached| ModelResponse::new(usage([100_000, 0, cached, 0])).model(Some("claude-opus-4-6"));
    assert_eq!(priced_on(&BUNDLED, "2026-03-12T23:59:59Z", long(100_000)), Ok(0.55));
    assert_eq!(priced_on(&BUNDLED, "2026-03-12T23:59:59Z", long(200_000)), Ok(1.2));
    assert_eq!(priced_on(&BUNDLED, "2026-03-13T00:00:00Z", long(200_000)), Ok(0.6));
}

#[test]
fn a_total_is_never_a_long_prompt() {
    let total =
        UsageReport::new(usage([1_000_000, 0, 0, 0]), "total").model(Some("claude-sonnet-4-5"));
    let price = Pricer::new(&BUNDLED).price(&total.into(), Timestamp::parse(TODAY));
    assert_eq!(price.unwrap().usd().map(Usd::dollars), Some(3.0));
}

#[test]
fn a_tier_has_its_own_rates_or_none() {
    assert_eq!(priced(call("claude-opus-5-6").speed(Some("standard"))), Ok(0.4));
    assert_eq!(priced(call("claude-opus-5-6").speed(Some("fast"))), Ok(0.8));
    assert_eq!(priced(call("claude-opus-5-6").service_tier(Some("batch"))), Ok(0.2));
    assert_eq!(priced(call("gpt-5").service_tier(Some("default"))), Ok(0.125));
    assert_eq!(priced(call("gpt-5").service_tier(Some("priority"))), Ok(0.25));
    assert_eq!(
        priced(call("claude-haiku-4-5").speed(Some("fast"))),
        Err("claude-haiku-4-5 (fast)".into())
    );
    let before_its_rates =
        priced_on(&BUNDLED, "2026-09-01T00:00:00Z", call("gpt-5").service_tier(Some("flex")));
    assert_eq!(before_its_rates, Err("gpt-5 (flex)".into()));
}

#[test]
fn the_provider_is_asked_first_and_then_the_maker() {
    let regional = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
    assert_eq!(priced(call(regional).provider(Some("amazon-bedrock"))), Ok(0.33));
    assert_eq!(priced(call(regional)), Ok(0.33));
    assert_eq!(priced(call("gpt-4o").provider(Some("github-copilot"))), Ok(0.0));
    assert_eq!(priced(call("gpt-4o").provider(Some("gateway"))), Ok(0.25));
    assert_eq!(priced(call("claude-sonnet-4.5").provider(Some("github-copilot"))), Ok(0.3));
    assert_eq!(priced(call("gateway/openai/gpt-4o")), Ok(0.25));
    assert!(priced(call("deepseek-r1").provider(Some("ollama"))).is_err());
}

#[test]
fn a_similar_name_is_no_match() {
    for model in [
        "claude-opus-4-10",
        "claude-opus-4-6-fast",
        "claude-sonnet-4-55",
        "claude-opus-9",
        "gemini-3.6-flash-lite",
        "gpt-5.3-codex-spark",
        "deepseek-r1-distill-tiny",
    ] {
        assert_eq!(priced(call(model)), Err(model.into()));
    }
    for model in [
        "claude-opus-4-6[1m]",
        "claude-sonnet-4-20250514",
        "claude-3-5-sonnet-v2@20241022",
        "gemini-2.5-pro-preview-05-06",
        "gpt-5-2025-08-07",
        "gpt-5.1-codex-max",
    ] {
        assert!(priced(call(model)).is_ok(), "{model}");
    }
}

#[test]
fn own_rates_come_before_aliases_and_take_no_discount() {
    let prices = loaded(
        "prices.toml",
        r#"discount_percent = 25
           [aliases]
           House = "gpt-4o"
           other = "mine"
           [models.mine]
           input = 7
           output = 0
           [models."gpt-4o (flex)"]
           input = 1.5
           output = 0"#,
    );
    let priced = |call| priced_on(prices.as_ref().unwrap(), TODAY, call);
    assert_eq!(priced(call("gpt-4o")), Ok(0.1875));
    assert_eq!(priced(call("house")), Ok(0.1875));
    assert_eq!(priced(call("MINE")), Ok(0.7));
    assert_eq!(priced(call("other")), Ok(0.7));
    assert_eq!(priced(call("house").service_tier(Some("flex"))), Ok(0.15));
    assert_eq!(priced(call("mine").speed(Some("fast"))), Err("mine (fast)".into()));
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    for (name, text, expected) in [
        ("p.toml", "\n[models.a\n", "line 2"),
        ("p.toml", "[models.a]\ninput = 1\noutput = -1", "line 3: a rate is"),
        ("p.toml", "[models.a]\ninput = nan\noutput = 1", "line 2: a rate is"),
        ("p.toml", "[models.a]\ninput = 1\noutptu = 1", "line 3: unknown field `outptu`"),
        ("p.toml", "\n\n[models.a]\ninput = 1", "line 3: missing field `output`"),
        ("p.toml", "discount_percent = 120", "line 1: a discount is"),
        ("p.toml", "data = 'absent.json'", "absent.json: "),
        ("p.json", "[{\"id\": \"a\"},\n{", "line 2"),
        ("p", "[{\"id\": \"a\"}]", "api_pattern are required"),
    ] {
        let error = loaded(name, text).err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let text = "\u{feff}[models.a]\r\ninput = 1\r\noutput = 2\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        assert_eq!(priced_on(&loaded("p.toml", bytes).unwrap(), TODAY, call("a")), Ok(0.1));
    }
}

#[test]
fn a_data_file_replaces_the_bundled_one() {
    let data = r#"[{"id": "a", "name": "A", "api_pattern": "a", "model_match": {"contains": "new"},
        "models": [{"id": "new", "match": {"equals": "new"}, "prices": {"input_mtok": 9}}]}]"#;
    let prices = loaded("data", data).unwrap();
    assert_eq!(priced_on(&prices, TODAY, call("new")), Ok(0.9));
    assert!(priced_on(&prices, TODAY, call("gpt-4o")).is_err());
}

/// Each provider and model, for the providers whose rates vary most.
fn listed_models() -> Vec<(&'static str, &'static str)> {
    let varied = ["anthropic", "openai", "google", "deepseek", "perplexity", "x-ai", "azure"];
    let mut models = Vec::new();
    for provider in WHOLE.providers().filter(|provider| varied.contains(&provider.id())) {
        models.extend(provider.models().map(|model| (provider.id(), model.id())));
    }
    models
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn calls_cost_what_the_crate_says_when_asked_about_each(
        (provider, model) in select(listed_models()),
        calls in prop::collection::vec((prop::array::uniform4(0..150_000_u64), 0..9_000_u32), 1..12),
    ) {
        let mut pricer = Pricer::new(&BUNDLED);
        for (lanes @ [input, output, read, write], hours) in calls {
            let seconds = 1_770_000_000 + hours * 3600;
            let time = UNIX_EPOCH + Duration::from_secs(seconds.into());
            let counts = [
                (UsageKey::INPUT_TOKENS, input + read + write),
                (UsageKey::OUTPUT_TOKENS, output),
                (UsageKey::OUTPUT_REASONING_TOKENS, output / 3),
                (UsageKey::CACHE_READ_TOKENS, read),
                (UsageKey::CACHE_WRITE_TOKENS, write),
                (UsageKey::CACHE_WRITE_1H_TOKENS, write / 2),
            ];
            let counts = counts.into_iter().map(|(key, count)| (key, count as f64)).collect();
            let request = PriceRequest::new(model, &counts).with_provider_id(provider);
            // A few entries do not match their own id.
            let Ok(expected) = WHOLE.calculate(&request.with_timestamp(time)) else { break };

            let usage = usage(lanes).reasoning(Some(output / 3)).cache_creation_1h(Some(write / 2));
            let call = ModelResponse::new(usage).model(Some(model)).provider(Some(provider));
            let price = pricer.price(&call.into(), Timestamp::from_millis(i64::from(seconds) * 1000));
            let found = price.unwrap().usd().map_or(f64::NAN, Usd::dollars);
            prop_assert!((found - expected.total_price).abs() < 1e-9, "{found} for {expected:?}");
        }
    }
}
