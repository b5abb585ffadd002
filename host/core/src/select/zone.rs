//! The time zone of a selection.

use std::sync::OnceLock;

use harnesslens_adapter_api::Timestamp;
use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The zone in which days begin. The system's is looked up only if it is needed.
#[derive(Debug, Clone, Default)]
pub struct Zone(OnceLock<TimeZone>);

impl Zone {
    /// An IANA name, or an offset such as `+05:30` or `UTC+05:30`.
    pub fn named(name: &str) -> Result<Self, String> {
        if name.eq_ignore_ascii_case("local") {
            return Ok(Self::default());
        }
        let offset = offset_in(name);
        let parser = jiff::fmt::temporal::DateTimeParser::new();
        let zone = parser.parse_time_zone(offset.as_deref().unwrap_or(name)).map_err(|_| {
            format!(
                "unknown time zone `{name}`. Give a name such as Europe/Paris or UTC, or +05:30."
            )
        })?;
        Ok(Self(zone.into()))
    }

    fn get(&self) -> &TimeZone {
        self.0.get_or_init(TimeZone::system)
    }

    pub(super) fn at(&self, time: jiff::Timestamp) -> ZonedDateTime {
        time.to_zoned_datetime(self.get().clone())
    }

    pub fn name(&self) -> String {
        let zone = self.get();
        let offset = zone.to_fixed_offset().map(|offset| format!("UTC{offset}"));
        zone.iana_name().map(str::to_owned).or(offset.ok()).unwrap_or_else(|| "local".into())
    }

    /// What a clock in this zone showed at `time`.
    pub fn civil(&self, time: Timestamp) -> DateTime {
        self.get().to_datetime(jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default())
    }
}

/// `+05:30` for `UTC+5:30`, which as a POSIX zone would lie on the other side of Greenwich.
fn offset_in(name: &str) -> Option<String> {
    let (base, offset) = name.split_at_checked(3)?;
    let (sign, clock) = offset.split_at_checked(1)?;
    let padding = if clock.split(':').next()?.len() == 1 { "0" } else { "" };
    let is_utc = ["UTC", "GMT"].iter().any(|utc| base.eq_ignore_ascii_case(utc));
    (is_utc && matches!(sign, "+" | "-")).then(|| format!("{sign}{padding}{clock}"))
}
