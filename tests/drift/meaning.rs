//! Changes what the counts of each harness mean, and keeps their shape. That must fail the scan.

use serde_json::{Map, Value, json};

use super::mutant::{Home, each_object};
use crate::program::{fixture, fully_recording_harnesses, harnesslens, project, scratch};

/// Where an object keeps its counts, and what they include.
struct Counts {
    harness: &'static str,
    input: &'static str,
    cache: &'static [&'static str],
    input_has_cache: bool,
    output: &'static str,
    reasoning: &'static str,
    output_has_reasoning: bool,
}

const ANTHROPIC: Counts = Counts {
    harness: "claude-code",
    input: "input_tokens",
    cache: &["/cache_read_input_tokens", "/cache_creation_input_tokens"],
    input_has_cache: false,
    output: "output_tokens",
    reasoning: "/output_tokens_details/thinking_tokens",
    output_has_reasoning: true,
};
const OPENAI: Counts = Counts {
    harness: "codex",
    cache: &["/cached_input_tokens", "/cache_write_input_tokens"],
    input_has_cache: true,
    reasoning: "/reasoning_output_tokens",
    ..ANTHROPIC
};
const SHORT: Counts =
    Counts { input: "input", output: "output", reasoning: "/reasoning", ..ANTHROPIC };
const CAMEL: Counts = Counts {
    harness: "copilot",
    input: "inputTokens",
    cache: &["/cacheReadTokens", "/cacheWriteTokens"],
    output: "outputTokens",
    reasoning: "/reasoningTokens",
    ..OPENAI
};
const OPENCODE: Counts = Counts {
    harness: "opencode",
    cache: &["/cache/read", "/cache/write"],
    output_has_reasoning: false,
    ..SHORT
};
const PI: Counts = Counts { harness: "pi", cache: &["/cacheRead", "/cacheWrite"], ..SHORT };
const CACHE_COLUMNS: &[&str] = &["/cache_read_tokens", "/cache_write_tokens"];

const COUNTS: [Counts; 20] = [
    Counts { harness: "antigravity", cache: &["/cache_read_tokens"], ..ANTHROPIC },
    Counts { harness: "augment", ..ANTHROPIC },
    ANTHROPIC,
    Counts { harness: "cline", ..CAMEL },
    OPENAI,
    CAMEL,
    Counts {
        harness: "droid",
        cache: &["/cacheReadTokens", "/cacheCreationTokens"],
        input_has_cache: false,
        reasoning: "/thinkingTokens",
        ..CAMEL
    },
    Counts {
        harness: "gemini",
        cache: &["/cached"],
        input_has_cache: true,
        reasoning: "/thoughts",
        output_has_reasoning: false,
        ..SHORT
    },
    Counts { harness: "goose", cache: CACHE_COLUMNS, ..OPENAI },
    Counts { harness: "goose", ..CAMEL },
    Counts { harness: "grok", cache: &["/cachedReadTokens", "/cacheCreationTokens"], ..CAMEL },
    Counts { harness: "hermes", cache: CACHE_COLUMNS, ..ANTHROPIC },
    Counts { harness: "kilo", ..OPENCODE },
    Counts {
        harness: "kimi",
        input: "inputOther",
        cache: &["/inputCacheRead", "/inputCacheCreation"],
        ..SHORT
    },
    Counts { harness: "openclaw", ..PI },
    OPENCODE,
    Counts {
        harness: "openhands",
        input: "prompt_tokens",
        cache: CACHE_COLUMNS,
        output: "completion_tokens",
        reasoning: "/reasoning_tokens",
        ..OPENAI
    },
    PI,
    Counts {
        harness: "qwen",
        input: "input_token_count",
        cache: &["/cached_content_token_count"],
        output: "output_token_count",
        reasoning: "/thoughts_token_count",
        ..OPENAI
    },
    Counts {
        harness: "qwen",
        input: "promptTokenCount",
        cache: &["/cachedContentTokenCount"],
        output: "candidatesTokenCount",
        reasoning: "/thoughtsTokenCount",
        ..OPENAI
    },
];

#[derive(Debug, Clone, Copy)]
enum Meaning {
    /// Input starts or ceases to include the cache.
    Cache,
    /// Output starts or ceases to include reasoning.
    Reasoning,
    /// Each reply comes in two rows, which have ids of their own.
    Split,
    /// The counts move to a type of record that gives no figure.
    Skipped,
    /// The counts move to a new type of record.
    Unknown,
}

impl Meaning {
    const ALL: [Self; 5] =
        [Self::Cache, Self::Reasoning, Self::Split, Self::Skipped, Self::Unknown];

    fn apply(self, harness: &str, mut record: Value) -> Vec<Value> {
        let mut has_counts = false;
        each_object(&mut record, &mut |object| {
            if let Some(counts) =
                COUNTS.iter().find(|it| it.harness == harness && it.are_in(object))
            {
                has_counts = true;
                match self {
                    Self::Cache => {
                        shift(object, counts.input, counts.cache, counts.input_has_cache)
                    }
                    Self::Reasoning => {
                        let is_included = counts.output_has_reasoning;
                        shift(object, counts.output, &[counts.reasoning], is_included);
                    }
                    Self::Split | Self::Skipped | Self::Unknown => {}
                }
            }
        });
        match self {
            Self::Split if has_counts => return split(record),
            Self::Skipped if has_counts => retype(&mut record, skipped_type(harness)),
            Self::Unknown if has_counts => retype(&mut record, json!("novelty")),
            _ => {}
        }
        vec![record]
    }
}

impl Counts {
    fn are_in(&self, object: &Map<String, Value>) -> bool {
        [self.input, self.output].iter().all(|key| object.get(*key).is_some_and(Value::is_u64))
    }
}

/// Adds the `parts` to the count `key`, or takes them out if it includes them.
fn shift(object: &mut Map<String, Value>, key: &str, parts: &[&str], is_included: bool) {
    let whole = Value::Object(object.clone());
    let parts: u64 = parts.iter().filter_map(|part| whole.pointer(part)?.as_u64()).sum();
    let count = whole[key].as_u64().unwrap();
    object[key] = json!(if is_included { count.saturating_sub(parts) } else { count + parts });
}

fn split(mut record: Value) -> Vec<Value> {
    each_object(&mut record, &mut |object| {
        if let Some(Value::Array(nodes)) = object.get_mut("response_nodes") {
            let counts = nodes.iter().find(|node| node["token_usage"].is_object()).cloned();
            nodes.extend(counts);
        }
    });
    let mut second = record.clone();
    each_object(&mut second, &mut |object| {
        for key in ["id", "uuid", "response_id", "responseId", "apiCallId", "step_index"] {
            match object.get_mut(key) {
                Some(Value::String(id)) => id.push_str("b2"),
                Some(Value::Number(index)) => *index = (index.as_u64().unwrap() + 10_000).into(),
                _ => {}
            }
        }
    });
    vec![record, second]
}

/// A known type of record that holds no counts.
fn skipped_type(harness: &str) -> Value {
    match harness {
        "antigravity" => json!("EPHEMERAL_MESSAGE"),
        "augment" => json!(8),
        "claude-code" => json!("last-prompt"),
        "codex" => json!("turn_context"),
        "copilot" => json!("session.info"),
        "gemini" => json!("info"),
        "grok" => json!("background_tasks"),
        "kilo" | "opencode" => json!("snapshot"),
        "kimi" => json!("profile.bind"),
        "openclaw" | "pi" => json!("custom"),
        "qwen" => json!("user"),
        // Their counts are in a file, a table or a key of their own, which has no type to change.
        "cline" | "droid" | "goose" | "hermes" | "openhands" => Value::Null,
        other => panic!("name a type of record that {other} has"),
    }
}

fn retype(record: &mut Value, new: Value) {
    if record.get("type").is_some() {
        record["type"] = new;
        return;
    }
    if let Some(kind) = record.pointer_mut("/params/update/sessionUpdate") {
        *kind = new;
        return;
    }
    each_object(record, &mut |object| {
        if object.get("token_usage").is_some_and(Value::is_object) {
            object["type"] = new.clone();
        }
    });
}

/// The demo's counts grow as real ones do, which some checks need.
fn sample(harness: &str) -> Home {
    match harness {
        "antigravity" | "augment" | "claude-code" | "codex" | "copilot" => {
            Home::read(&project("fixtures/demo/home"))
        }
        _ => Home::read(&fixture(&format!("{harness}/basic"))),
    }
}

/// What `docs/drift.md` lists under "What a scan cannot see". Droid and Kimi would make the change
/// in both of their figures. Grok's counts would fall below its sum.
const UNSEEN: [&str; 5] = [
    "droid Cache",
    "droid Reasoning",
    "grok Cache, but the totals are partial",
    "grok Reasoning, but the totals are partial",
    "kimi Cache",
];

#[test]
fn a_change_of_meaning_that_changes_the_tokens_is_a_breaking_finding() {
    let mut reported = 0;
    let mut missed = Vec::new();
    for harness in fully_recording_harnesses() {
        let sample = sample(harness);
        let home = scratch();
        let run = |command: &str| {
            harnesslens(&format!("{command} --json --harness {harness}")).home(&home).run()
        };
        sample.write(home.path(), None);
        let original = run("stats").json()["totals"]["usage"].take();
        let known = reported + missed.len();
        for meaning in Meaning::ALL {
            sample.rewrite(home.path(), |record| meaning.apply(harness, record));
            let totals = run("stats").json()["totals"].take();
            if totals["usage"] == original {
                continue;
            }
            if run("drift scan --fail-on breaking").code == Some(1) {
                reported += 1;
            } else if totals["partial"] == true {
                missed.push(format!("{harness} {meaning:?}, but the totals are partial"));
            } else {
                missed.push(format!("{harness} {meaning:?}"));
            }
        }
        assert!(reported + missed.len() > known, "nothing changed the tokens of {harness}");
    }
    println!("{} changed the tokens, {reported} of those were reported", reported + missed.len());
    assert_eq!(missed, UNSEEN);
}
