//! Times as people type them.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};

/// The first and last millisecond that `text` names.
pub(super) fn span_of(text: &str, now: &ZonedDateTime) -> Option<(i64, i64)> {
    let text = text.trim().to_lowercase();
    let zone = now.time_zone();
    if let Some((first, length)) = named_period(&text, now.date()).or_else(|| period(&text)) {
        return Some((
            start_of(first, zone)?,
            start_of(first.checked_add(length).ok()?, zone)? - 1,
        ));
    }
    let time = match text.as_str() {
        "now" => now.timestamp(),
        _ => (since_epoch(&text))
            .or_else(|| Some(now.checked_sub(age(&text)?).ok()?.timestamp()))
            .or_else(|| date_and_time(&text, zone))?,
    };
    Some((time.as_millisecond(), time.as_millisecond()))
}

/// The first day and the length of a period such as `last week`. Weeks begin on Monday.
fn named_period(text: &str, today: Date) -> Option<(Date, Span)> {
    let (is_previous, name) = match text.split_once([' ', '-']) {
        Some(("last", name)) => (true, name),
        Some(("this", name)) => (false, name),
        _ => (text == "yesterday", text),
    };
    let (first, length) = match name {
        "today" | "yesterday" => (today, 1.day()),
        "week" => {
            let days_gone = today.weekday().to_monday_zero_offset();
            (today.checked_sub(days_gone.days()).ok()?, 1.week())
        }
        "month" => (today.first_of_month(), 1.month()),
        "year" => (today.first_of_year(), 1.year()),
        _ => return None,
    };
    Some((if is_previous { first.checked_sub(length).ok()? } else { first }, length))
}

/// The same for `2026-12`, `2026/12/1` or `20261201`. The year comes first, so it is never in doubt.
fn period(text: &str) -> Option<(Date, Span)> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b"-/".contains(&byte)) {
        return None;
    }
    let parts: Vec<_> = text.split(['-', '/']).collect();
    let (year, month, day, length) = match parts[..] {
        [digits] if digits.len() == 8 => (&digits[..4], &digits[4..6], &digits[6..], 1.day()),
        [year, month, day] => (year, month, day, 1.day()),
        [year, month] => (year, month, "1", 1.month()),
        [year] => (year, "1", "1", 1.year()),
        _ => return None,
    };
    let year = year.parse().ok().filter(|_| year.len() == 4)?;
    Some((Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?, length))
}

/// Seconds or milliseconds since 1970, told apart by their number of digits.
fn since_epoch(text: &str) -> Option<Timestamp> {
    let digits = text.strip_prefix('@').unwrap_or(text);
    let count = digits.parse::<u64>().ok()?.try_into().ok()?;
    match digits.len() {
        9 | 10 => Timestamp::from_second(count).ok(),
        13 => Timestamp::from_millisecond(count).ok(),
        _ => None,
    }
}

/// `90m`, `2 days` or `1 week ago`.
fn age(text: &str) -> Option<Span> {
    let text = text.strip_suffix(" ago").unwrap_or(text);
    let age = match text.split_once(' ') {
        Some(("a" | "an", unit)) => format!("1 {unit}").parse(),
        _ => text.parse::<Span>(),
    };
    age.ok().filter(|age| !age.is_negative() && text.ends_with(char::is_alphabetic))
}

fn date_and_time(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let (day, clock) = text.split_once(['t', ' '])?;
    let text = format!("{}T{clock}", day.replace('/', "-"));
    text.parse().ok().or_else(|| zone.to_timestamp(text.parse().ok()?).ok())
}

fn start_of(day: Date, zone: &TimeZone) -> Option<i64> {
    Some(day.to_zoned_datetime(zone.clone()).ok()?.timestamp().as_millisecond())
}
