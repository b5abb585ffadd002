//! A user's message, which wraps the typed words in context.

use harnesslens_adapter_api::Timestamp;

pub const OPEN: &str = "<user_query>";
pub const CLOSE: &str = "</user_query>";

/// How the messages begin that Cursor sends in the user's name.
const NOTICES: [&str; 5] = [
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to",
    "You are the forked subagent",
    "Your previous response was interrupted.",
    "[Previous conversation summary]",
];

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub struct Prompt<'a> {
    pub words: &'a str,
    pub time: Option<Timestamp>,
    pub is_from_harness: bool,
}

impl<'a> Prompt<'a> {
    pub fn new(message: &'a str) -> Self {
        let message = message.trim();
        // The tags are not escaped, so the words may hold them too.
        let (context, words) = match message.split_once(OPEN) {
            Some((before, rest)) => (before, rest.rsplit_once(CLOSE).map_or(rest, |it| it.0)),
            None if message.starts_with('<') => {
                return Self { words: message, time: time(message), is_from_harness: true };
            }
            None => ("", message),
        };
        let words = words.trim();
        Self { words, time: time(context), is_from_harness: is_notice(words) || is_notice(message) }
    }
}

fn is_notice(text: &str) -> bool {
    NOTICES.iter().any(|notice| text.starts_with(notice))
}

/// Reads the first tag such as `<timestamp>Monday, Sep 14, 2026, 2:30 PM (UTC+5:30)</timestamp>`.
pub fn time(text: &str) -> Option<Timestamp> {
    let (tag, _) = text.split_once("<timestamp>")?.1.split_once("</timestamp>")?;
    let words: Vec<_> = tag.split_whitespace().map(|word| word.trim_end_matches(',')).collect();
    let [_weekday, month, day, year, clock, half, zone] = words[..] else { return None };
    let month = MONTHS.iter().position(|name| month.starts_with(name))? + 1;
    let (hour, minute) = clock.split_once(':')?;
    let hour = hour.parse::<u8>().ok().filter(|hour| (1..=12).contains(hour))? % 12;
    let hour = match half {
        "AM" => hour,
        "PM" => hour + 12,
        _ => return None,
    };
    let offset = zone.strip_prefix("(UTC")?.strip_suffix(')')?;
    let (sign, offset) = offset.split_at_checked(1).unwrap_or(("+", "0"));
    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "00"));
    let local = format!("{year}-{month:02}-{day:0>2}T{hour:02}:{minute}:00");
    Timestamp::parse(&format!("{local}{sign}{hours:0>2}:{minutes}"))
}
