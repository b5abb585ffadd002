//! `--timezone`, and the system's zone.

use std::cell::OnceCell;
use std::path::Path;
use std::{env, fs};

use harnesslens_adapter_api::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The zone in which days begin. The system's is looked up only if it is needed.
#[derive(Debug, Default)]
pub struct Zone(OnceCell<TimeZone>);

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

    pub(super) fn get(&self) -> &TimeZone {
        self.0.get_or_init(|| {
            let linked =
                || env::var_os("TZ").is_none().then(|| linked("/etc/localtime".as_ref()))?;
            linked().unwrap_or_else(TimeZone::system)
        })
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

/// The zone that `link` leads to. `jiff` finds the same, but first lists every zone on the machine,
/// which shows in the time for one transcript.
fn linked(link: &Path) -> Option<TimeZone> {
    let target = link.read_link().ok()?;
    let (_, name) = target.to_str()?.rsplit_once("zoneinfo/")?;
    TimeZone::tzif(name, &fs::read(link).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_gives_the_name_and_the_rules_of_its_zone() {
        let counts = [0_u32, 0, 0, 0, 1, 4].map(u32::to_be_bytes);
        let two_hours_east = [&7200_i32.to_be_bytes()[..], &[0, 0], b"EET\0"].concat();
        let tzif = [&b"TZif"[..], &[0; 16], counts.as_flattened(), &two_hours_east].concat();
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["zoneinfo/Far/East", "localtime"].map(|name| folder.path().join(name));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, tzif).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();

        let zone = Zone(linked(&link).unwrap().into());
        let new_year = zone.civil(Timestamp::parse("2026-12-31T23:00:00Z").unwrap());
        assert_eq!([zone.name(), new_year.to_string()], ["Far/East", "2027-01-01T01:00:00"]);
        assert!(linked(&file).is_none());
    }
}
