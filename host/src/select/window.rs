//! `--since` and `--until`.

use harnesslens_adapter_api::Timestamp;
use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};

use super::Zone;

/// A span of time with both ends included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Window {
    since: Option<i64>,
    until: Option<i64>,
}

impl Window {
    /// Reads the two flags. A day given to `until` is included whole.
    pub fn parse(
        since: Option<&str>,
        until: Option<&str>,
        zone: &Zone,
        now: jiff::Timestamp,
    ) -> Result<Self, String> {
        let read = |flag, text: &str| {
            span_of(text.trim(), &now.to_zoned_datetime(zone.get().clone())).ok_or_else(|| {
                format!(
                    "cannot read `{text}` as a time for {flag}. Give a date (2026-09-30), a \
                     timestamp (2026-09-30T14:00), today, yesterday, or an age (90m, 12h, 7d, 2w)."
                )
            })
        };
        let since = since.map(|text| read("--since", text)).transpose()?.map(|(first, _)| first);
        let until = until.map(|text| read("--until", text)).transpose()?.map(|(_, last)| last);
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err("--since is later than --until, so nothing could match".into());
        }
        Ok(Self { since, until })
    }

    pub fn is_bounded(self) -> bool {
        self != Self::default()
    }

    /// An event with no time is in no bounded window.
    pub fn holds(self, time: Option<Timestamp>) -> bool {
        let time = time.map(Timestamp::millis);
        self.since.is_none_or(|since| time.is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| time.is_some_and(|time| time <= until))
    }
}

/// The first and last millisecond that `text` names.
fn span_of(text: &str, now: &ZonedDateTime) -> Option<(i64, i64)> {
    let zone = now.time_zone();
    let instant = |at: jiff::Timestamp| Some((at.as_millisecond(), at.as_millisecond()));
    let start =
        |day: Date| Some(day.to_zoned_datetime(zone.clone()).ok()?.timestamp().as_millisecond());
    let whole = |day: Date| Some((start(day)?, start(day.tomorrow().ok()?)? - 1));
    match text {
        "now" => instant(now.timestamp()),
        "today" => whole(now.date()),
        "yesterday" => whole(now.date().yesterday().ok()?),
        _ if text.ends_with(['s', 'm', 'h', 'd', 'w']) => {
            let age: Span = text.parse().ok().filter(|age: &Span| !age.is_negative())?;
            instant(now.checked_sub(age).ok()?.timestamp())
        }
        _ if !text.contains(['T', 't', ' ']) => whole(text.parse().ok()?),
        _ => instant(text.parse().ok().or_else(|| zone.to_timestamp(text.parse().ok()?).ok())?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(since: Option<&str>, until: Option<&str>) -> Result<Window, String> {
        let now = "2026-09-30T02:00:00Z".parse().unwrap();
        Window::parse(since, until, &Zone::named("America/New_York").unwrap(), now)
    }

    fn millis(text: &str) -> Option<i64> {
        Timestamp::parse(text).map(Timestamp::millis)
    }

    #[test]
    fn every_form_of_time_is_read_in_the_zone() {
        for (text, first, last) in [
            ("2026-09-10", "2026-09-10T04:00:00Z", "2026-09-11T03:59:59.999Z"),
            ("2026-11-01", "2026-11-01T04:00:00Z", "2026-11-02T04:59:59.999Z"),
            ("today", "2026-09-29T04:00:00Z", "2026-09-30T03:59:59.999Z"),
            ("yesterday", "2026-09-28T04:00:00Z", "2026-09-29T03:59:59.999Z"),
            ("2026-09-10T14:00", "2026-09-10T18:00:00Z", "2026-09-10T18:00:00Z"),
            ("2026-09-10 14:00:30", "2026-09-10T18:00:30Z", "2026-09-10T18:00:30Z"),
            ("2026-09-10T14:00:00+02:00", "2026-09-10T12:00:00Z", "2026-09-10T12:00:00Z"),
            ("7d", "2026-09-23T02:00:00Z", "2026-09-23T02:00:00Z"),
            ("90m", "2026-09-30T00:30:00Z", "2026-09-30T00:30:00Z"),
        ] {
            let expected = Window { since: millis(first), until: millis(last) };
            assert_eq!(window(Some(text), Some(text)), Ok(expected), "{text}");
        }
    }

    #[test]
    fn an_unreadable_or_empty_window_is_refused() {
        for text in ["01/02/2026", "soon", "-3d", "2026-13-01", ""] {
            assert!(window(Some(text), None).unwrap_err().contains("--since"), "{text}");
        }
        assert!(window(Some("today"), Some("yesterday")).is_err());
    }
}
