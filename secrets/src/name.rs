//! Judges what the name of a variable, key, header or flag says about its value.

use crate::look;
use crate::word::{is_in, is_upper_case, parts};

/// What a name's value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    /// A secret that a person may have chosen, so it can be any text.
    Password,
    /// A secret that a machine has made.
    Token,
    /// `Authorization` or `Cookie`, whose value has several words.
    Header,
    /// A secret if it looks like a password, as for `API_TOKEN_EU`.
    Likely,
    /// A secret if it looks random, as for `key` or `auth`.
    Possible,
    /// The same, but only in a URL's query, as for `sig`.
    PossibleInUrl,
}

const MAX_NAME_BYTES: usize = 128;

/// Before `key`, these make it a secret.
const SECRET_KEYS: &str = "api access secret private account signing encryption license master auth \
    subscription";
/// Before `key` or `token`, these show that it is none.
const PUBLIC_KEYS: &str = "cache primary foreign sort partition public pub idempotency object row \
    hash host next prev previous current last eos bos pad unk sep cls mask special cancellation \
    page continuation per max min";
/// After the telling word, these change nothing, as in `SECRET_KEY_BASE`.
const QUALIFIERS: &str = "prod production dev development staging test live local old new value \
    b64 base64 hex raw plain str string data base header confirmation confirm";
/// After the telling word, these show that the value only describes a secret.
const DESCRIPTIONS: &str = "file path dir url uri endpoint name id ids type kind count length len \
    size limit ttl expiry expires env var source stdin field label prefix pattern regex arn ref \
    usage policy helper command method mode provider";

/// `None` for a name that says nothing of a secret.
pub fn holds(name: &str) -> Option<Holds> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let (at, telling) =
        parts(name).enumerate().filter_map(|(at, part)| Some((at, stem(part)?))).last()?;
    let parts: Vec<&str> = parts(name).collect();
    let previous = parts[..at].last().copied().unwrap_or_default();
    let following = &parts[at + 1..];
    if is_in(previous, "no ask") {
        return None;
    }

    let holds = match telling {
        Stem::Key | Stem::Token if is_in(previous, PUBLIC_KEYS) => return None,
        Stem::Key if is_in(previous, SECRET_KEYS) => Holds::Token,
        Stem::Key | Stem::Faint if is_upper_case(name) => Holds::Likely,
        Stem::Key | Stem::Faint => Holds::Possible,
        Stem::Token => Holds::Token,
        Stem::Plain(holds) => holds,
    };
    let is_secret_id =
        parts[at].eq_ignore_ascii_case("secret") && is_in(following.concat().as_str(), "id");
    if is_secret_id || following.iter().all(|part| is_qualifier(part)) {
        return Some(holds);
    }
    if following.iter().any(|part| is_in(part, DESCRIPTIONS)) {
        return None;
    }
    match holds {
        Holds::Password | Holds::Token => Some(Holds::Likely),
        Holds::Likely | Holds::Header => Some(Holds::Possible),
        Holds::Possible | Holds::PossibleInUrl => None,
    }
}

fn is_qualifier(part: &str) -> bool {
    look::is_number(part.trim_start_matches(['v', 'V'])) || is_in(part, QUALIFIERS)
}

/// The part of a name that tells of a secret.
#[derive(Debug, Clone, Copy)]
enum Stem {
    Plain(Holds),
    /// These two depend on the part before them.
    Key,
    Token,
    /// It says little, unless the name is that of an environment variable.
    Faint,
}

fn stem(part: &str) -> Option<Stem> {
    let part = part.trim_end_matches(|character: char| character.is_ascii_digit()).as_bytes();
    // This runs for every word of a text, so it does not allocate.
    let mut buffer = [0; 32];
    let lower = buffer.get_mut(..part.len())?;
    lower.copy_from_slice(part);
    lower.make_ascii_lowercase();
    let holds = match &*lower {
        b"key" => return Some(Stem::Key),
        b"auth" | b"pat" | b"salt" | b"pepper" | b"keys" | b"tokens" => return Some(Stem::Faint),
        b"pass" | b"pwd" | b"pw" | b"psk" | b"passphrase" | b"passcode" | b"sshpass"
        | b"dbpass" | b"storepass" | b"keypass" | b"requirepass" | b"masterauth" => Holds::Password,
        b"credential" | b"credentials" | b"apikey" | b"accesskey" | b"secretkey"
        | b"privatekey" | b"authkey" | b"masterkey" => Holds::Token,
        b"authorization" | b"cookie" => Holds::Header,
        b"passwords" | b"secrets" | b"creds" | b"cookies" | b"jwt" | b"bearer" | b"sessionid"
        | b"jsessionid" | b"phpsessid" => Holds::Likely,
        b"sig" | b"signature" | b"code" | b"appid" => Holds::PossibleInUrl,
        joined if joined.ends_with(b"token") => return Some(Stem::Token),
        joined if joined.ends_with(b"password") || joined.ends_with(b"passwd") => Holds::Password,
        joined if joined.ends_with(b"secret") => Holds::Password,
        _ => return None,
    };
    Some(Stem::Plain(holds))
}

impl Holds {
    /// Whether `value`, written out after such a name, is a secret.
    pub fn accepts(self, value: &str) -> bool {
        let is_secret = match self {
            Self::Password => !look::is_number(value) || (value.len() >= 4 && !value.contains('x')),
            Self::Token | Self::Header => {
                value.len() >= if look::is_number(value) { 12 } else { 4 }
            }
            Self::Likely => look::is_like_password(value),
            Self::Possible | Self::PossibleInUrl => look::is_random(value),
        };
        is_secret && !look::is_reference(self.without_scheme(value))
    }

    /// The same, where the context makes it less sure that the value belongs to the name.
    pub fn weakened(self) -> Self {
        match self {
            Self::Password | Self::Token | Self::Header => Self::Likely,
            weak => weak,
        }
    }

    fn without_scheme(self, value: &str) -> &str {
        let (first, rest) = value.split_once(' ').unwrap_or((value, ""));
        let is_scheme = is_in(first, look::SCHEMES)
            || (self == Self::Header
                && !rest.is_empty()
                && first.bytes().all(|byte| byte.is_ascii_alphabetic()));
        if is_scheme { rest } else { value }
    }
}
