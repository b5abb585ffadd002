//! Where a row belongs: its partition.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use jiff::tz::Offset;

use super::units::Time;
use crate::select::Window;

const FILE_NAME: &str = "events.parquet";
/// The file by which an export locks its folder. Engines pass over a name that starts with a dot.
pub const LOCK: &str = ".harnesslens.lock";

/// A month in UTC, so that machines in different zones agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Month {
    Dated { year: i16, month: i8 },
    Undated,
}

impl Month {
    pub fn containing(time: Option<Time>) -> Self {
        let instant = time.and_then(|time| jiff::Timestamp::from_millisecond(time.0.millis()).ok());
        let civil = instant.map(|instant| Offset::UTC.to_datetime(instant));
        civil
            .map_or(Self::Undated, |civil| Self::Dated { year: civil.year(), month: civil.month() })
    }

    /// Whether it may hold an event of `window`, or the undated facts of one's session.
    pub fn meets(self, window: Window) -> bool {
        let month_of = |time| Self::containing(Some(Time(time)));
        self == Self::Undated
            || (window.since().is_none_or(|since| self >= month_of(since))
                && window.until().is_none_or(|until| self <= month_of(until)))
    }

    fn parse(text: &str) -> Option<Self> {
        let month = match text.rsplit_once('-') {
            Some((year, month)) => {
                Self::Dated { year: year.parse().ok()?, month: month.parse().ok()? }
            }
            None => Self::Undated,
        };
        if month.to_string() == text { Some(month) } else { None }
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dated { year, month } => write!(f, "{year:04}-{month:02}"),
            Self::Undated => f.write_str("undated"),
        }
    }
}

/// The rows of one harness and month, which are one file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    pub harness: String,
    pub month: Month,
}

impl Partition {
    /// The partition whose file is at `path` in the folder, if any.
    pub fn at(path: &Path) -> Option<Self> {
        let parts: Vec<_> = path.iter().map(OsStr::to_str).collect::<Option<_>>()?;
        let [harness, month, FILE_NAME] = parts[..] else { return None };
        let harness = harness.strip_prefix("harness=")?.to_owned();
        Some(Self { harness, month: Month::parse(month.strip_prefix("month=")?)? })
    }

    /// The export that holds `file`, and the partition that it is, if any.
    pub fn ending(file: &Path) -> Option<(&Path, Self)> {
        let export = file.ancestors().nth(3)?;
        Some((export, Self::at(file.strip_prefix(export).ok()?)?))
    }

    /// Its file's path in the folder. The registry admits only ids that are safe in a path.
    pub fn path(&self) -> PathBuf {
        let harness = format!("harness={}", self.harness);
        let month = format!("month={}", self.month);
        PathBuf::from_iter([&harness, &month, FILE_NAME])
    }
}
