//! Secrets that their own form gives away: tokens with a known prefix, and private keys.

use memchr::memmem;

use crate::word::{Word, is_word_byte, leading, words};
use crate::{Found, line, look};

/// No token is shorter, with its prefix.
const MIN_TOKEN_BYTES: usize = 20;

/// Prefixes that no ordinary word has.
#[rustfmt::skip]
const DISTINCT_PREFIXES: &[&str] = &[
    // Code hosts and package registries.
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glptt-",
    "glcbt-", "gloas-", "glsoat-", "glagent-", "ATATT", "ATCTT", "ATBB", "dckr_pat_", "dckr_oat_",
    "pypi-Ag", "CCIPAT_", "bkua_", "sgp_", "AKCp",
    // Models.
    "sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-", "nvapi-", "lsv2_pt_", "lsv2_sk_",
    "pcsk_", "tgp_v1_",
    // Clouds and their secret stores.
    "AIza", "ya29.", "GOCSPX-", "dop_v1_", "doo_v1_", "dor_v1_", "hvs.", "hvb.", "hvr.", "sbp_",
    "sb_secret_", "pscale_tkn_", "pscale_pw_", "pscale_oauth_", "tskey-", "dp.pt.", "dp.st.",
    "dp.sa.", "dp.ct.", "ops_eyJ", "AVNS_", "HRKU-", "AGE-SECRET-KEY-",
    // Payments, messages and other services.
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "shpss_", "shpca_",
    "shppa_", "sq0atp-", "sq0csp-", "xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxe.", "xoxp-",
    "xoxr-", "xoxs-", "xapp-1-", "xkeysib-", "lin_api_", "lin_oauth_", "PMAK-", "NRAK-", "figd_",
    "glsa_", "glc_eyJ", "sntrys_", "sntryu_", "dt0c01.",
];

/// Prefixes that also begin ordinary names, so what follows them must look random.
#[rustfmt::skip]
const SHORT_PREFIXES: &[&str] = &[
    "sk-", "sk_", "gsk_", "xai-", "pplx-", "csk-", "tvly-", "r8_", "fw_", "hf_", "npm_", "pypi-",
    "rubygems_", "SG.", "xapp-", "ntn_", "secret_", "nfp_", "rnd_", "vcp_", "vck_", "napi_", "dapi",
    "pul-", "phx_", "fo1_", "fm2_", "re_", "sqp_", "squ_", "sqa_", "pat-na1-", "pat-eu1-", "atlasv1.",
    "cfut_", "cfat_", "wandb_v1_",
];

/// Keys in base64, which may hold `+` and `/`. The last is `-----BEGIN`.
const BASE64_PREFIXES: [&str; 3] = ["ABSK", "bedrock-api-key-", "LS0tLS1CRUdJTi"];

/// The part of a webhook's address after which the rest is its secret.
const WEBHOOKS: [(&str, &str); 7] = [
    ("hooks.slack.com", "/services/"),
    ("hooks.slack.com", "/workflows/"),
    ("hooks.slack.com", "/triggers/"),
    ("discord.com", "/api/webhooks/"),
    ("discordapp.com", "/api/webhooks/"),
    ("webhook.office.com", "/webhookb2/"),
    ("hooks.zapier.com", "/hooks/catch/"),
];

pub fn search<'t>(word: Word<'t>, found: &mut Found<'t>) {
    if word.after.starts_with('/') && word.text.ends_with(".com") {
        webhook(word, found);
    }
    if word.text.len() < MIN_TOKEN_BYTES && !word.after.starts_with(['+', '/']) {
        return;
    }
    let from_word = &found.text[word.before.len()..];
    if BASE64_PREFIXES.iter().any(|prefix| word.text.starts_with(prefix)) {
        let key = leading(from_word, |byte| is_word_byte(byte) || b"+/=".contains(&byte));
        if key.len() >= 2 * MIN_TOKEN_BYTES {
            return found.add(key);
        }
    }
    let text = word.text.trim_end_matches('.');
    for start in 0..(text.len() + 1).saturating_sub(MIN_TOKEN_BYTES) {
        if can_begin_token(word, start) && is_token(&text[start..], word.before) {
            // Some tokens end in `=` and a checksum.
            let token = leading(&from_word[start..], |byte| is_word_byte(byte) || byte == b'=');
            return found.add(token.trim_end_matches('.'));
        }
    }
}

/// Whether `start` is at the start of the word, after a separator, or after an escape like `%3D`.
fn can_begin_token(word: Word<'_>, start: usize) -> bool {
    start == 0
        || !word.text.as_bytes()[start - 1].is_ascii_alphanumeric()
        || (start == 2 && word.before.ends_with('%'))
}

fn is_token(text: &str, before: &str) -> bool {
    if let Some(body) = after_prefix(text, DISTINCT_PREFIXES) {
        return !is_phrase(body);
    }
    after_prefix(text, SHORT_PREFIXES).is_some_and(look::is_random)
        || is_aws_key_id(text)
        || is_json_web_token(text)
        || is_telegram_token(text, before)
}

fn after_prefix<'t>(text: &'t str, prefixes: &[&str]) -> Option<&'t str> {
    let first = text.as_bytes()[0];
    let mut candidates = prefixes.iter().filter(|prefix| prefix.as_bytes()[0] == first);
    candidates.find_map(|prefix| text.strip_prefix(prefix))
}

/// Whether `body` is a few words in lower case, as in `github_pat_from_environment`.
fn is_phrase(body: &str) -> bool {
    let mut words = line::near(body).split(['_', '-', '.']);
    words.all(|word| word.len() < 14 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn is_aws_key_id(text: &str) -> bool {
    let id = leading(line::near(text), |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    (id.starts_with("AKIA") || id.starts_with("ASIA")) && id.len() >= 20
}

fn is_json_web_token(text: &str) -> bool {
    text.starts_with("eyJ") && (text.len() > 256 || text.matches('.').count() >= 2)
}

/// The part after a bot's number and a colon.
fn is_telegram_token(text: &str, before: &str) -> bool {
    let number = before.strip_suffix(':').unwrap_or_default();
    text.starts_with("AA")
        && text.len() >= 33
        && number.ends_with(|character: char| character.is_ascii_digit())
}

fn webhook<'t>(host: Word<'t>, found: &mut Found<'t>) {
    for (name, path) in WEBHOOKS {
        if host.text.ends_with(name)
            && let Some(rest) = host.after.strip_prefix(path)
        {
            found.add(leading(rest, |byte| is_word_byte(byte) || b"/@".contains(&byte)));
        }
    }
}

/// Blocks in PEM's armour. One that has no end was cut short, and runs to the end of the text.
pub fn private_keys<'t>(text: &'t str, found: &mut Found<'t>) {
    if text.len() < MIN_TOKEN_BYTES || !text.contains("-----BEGIN ") {
        return;
    }
    for start in memmem::find_iter(text.as_bytes(), "-----BEGIN ") {
        let block = &text[start..];
        let label = leading(&block[5..], |byte| byte.is_ascii_alphanumeric() || byte == b' ');
        if label.contains("PRIVATE KEY") && !found.covers(label) && !is_only_header(block, label) {
            found.add(&block[..armour_end(block).unwrap_or(block.len())]);
        }
    }
}

/// Code that reads keys has the header in a string, with no key after it.
fn is_only_header(block: &str, label: &str) -> bool {
    let rest = line::near(&block[5 + label.len()..]).trim_start_matches('-');
    rest.trim_start_matches('\\').starts_with(line::QUOTES)
        && !words(rest).any(|word| look::is_random(word.text))
}

fn armour_end(block: &str) -> Option<usize> {
    let label = block.find("-----END ")? + 5;
    Some(label + block[label..].find("-----")? + 5)
}
