//! The time window of a selection.

use harnesslens_adapter_api::Timestamp;

use super::span::Span;
use super::time::span_of;
use super::zone::Zone;

/// A span of time with both ends included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Window {
    since: Option<i64>,
    until: Option<i64>,
}

/// Why a window cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WindowError {
    /// Its start is not a time.
    Since,
    /// Its end is not a time.
    Until,
    /// It ends before it starts.
    Reversed,
}

impl Window {
    /// From `since` to `until`. An end that is `None` is open.
    pub fn new(since: Option<Timestamp>, until: Option<Timestamp>) -> Self {
        Self { since: since.map(Timestamp::millis), until: until.map(Timestamp::millis) }
    }

    /// Reads the two ends as people write them. A day or a month given as `until` is included whole.
    pub fn parse(
        since: Option<&str>,
        until: Option<&str>,
        zone: &Zone,
        now: jiff::Timestamp,
    ) -> Result<Self, WindowError> {
        let mut window = Self::default();
        if let Some(text) = since {
            let (first, _) = span_of(text, &zone.at(now)).ok_or(WindowError::Since)?;
            window.since = Some(first);
        }
        if let Some(text) = until {
            let (_, last) = span_of(text, &zone.at(now)).ok_or(WindowError::Until)?;
            window.until = Some(last);
        }
        match (window.since, window.until) {
            (Some(since), Some(until)) if since > until => Err(WindowError::Reversed),
            _ => Ok(window),
        }
    }

    pub fn since(self) -> Option<Timestamp> {
        Timestamp::from_millis(self.since?)
    }

    pub fn until(self) -> Option<Timestamp> {
        Timestamp::from_millis(self.until?)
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

    /// Whether one part of `span` is inside, and another outside.
    pub fn divides(self, span: Span) -> bool {
        let (first, last) = (span.first.millis(), span.last.millis());
        self.since.is_some_and(|since| first < since && since <= last)
            || self.until.is_some_and(|until| first <= until && until < last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(since: Option<&str>, until: Option<&str>) -> Result<Window, WindowError> {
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
            ("Week", "2026-09-28T04:00:00Z", "2026-10-05T03:59:59.999Z"),
            ("last week", "2026-09-21T04:00:00Z", "2026-09-28T03:59:59.999Z"),
            ("MONTH", "2026-09-01T04:00:00Z", "2026-10-01T03:59:59.999Z"),
            ("last month", "2026-08-01T04:00:00Z", "2026-09-01T03:59:59.999Z"),
            ("2026-12", "2026-12-01T05:00:00Z", "2027-01-01T04:59:59.999Z"),
            ("2026/12/01", "2026-12-01T05:00:00Z", "2026-12-02T04:59:59.999Z"),
            ("20261201", "2026-12-01T05:00:00Z", "2026-12-02T04:59:59.999Z"),
            ("2026/09/10 14:00", "2026-09-10T18:00:00Z", "2026-09-10T18:00:00Z"),
            ("2026-09-10t14:00z", "2026-09-10T14:00:00Z", "2026-09-10T14:00:00Z"),
            ("1790000000", "2026-09-21T14:13:20Z", "2026-09-21T14:13:20Z"),
            ("1790000000123", "2026-09-21T14:13:20.123Z", "2026-09-21T14:13:20.123Z"),
            ("1 Week Ago", "2026-09-23T02:00:00Z", "2026-09-23T02:00:00Z"),
            ("a month ago", "2026-08-30T02:00:00Z", "2026-08-30T02:00:00Z"),
            ("1m", "2026-09-30T01:59:00Z", "2026-09-30T01:59:00Z"),
            ("7D", "2026-09-23T02:00:00Z", "2026-09-23T02:00:00Z"),
            ("90m", "2026-09-30T00:30:00Z", "2026-09-30T00:30:00Z"),
        ] {
            let expected = Window { since: millis(first), until: millis(last) };
            assert_eq!(window(Some(text), Some(text)), Ok(expected), "{text}");
        }
    }

    #[test]
    fn an_unreadable_or_empty_window_is_refused() {
        for text in
            ["01/02/2026", "soon", "-3d", "2026-13-01", "", "7", "14:00:00", "26/12/01", "é/é/é"]
        {
            assert_eq!(window(Some(text), None), Err(WindowError::Since), "{text}");
        }
        assert_eq!(window(Some("today"), Some("yesterday")), Err(WindowError::Reversed));
    }
}
