//! Figures as people read them. What was not recorded is a dash.

use std::fmt::Display;

use harnesslens_core::analysis::{Peak, Time};
use harnesslens_core::select::Zone;
pub use harnesslens_core::wording::{counted, exact};

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

/// `1.23M`
pub fn rounded(count: u64) -> String {
    if count < 1000 { count.to_string() } else { scaled(count, ["k", "M", "B", "T"]) }
}

/// `$1,234.56`
pub fn dollars(usd: f64) -> String {
    let cents = (usd * 100.0).round() as u64;
    if cents == 0 && usd > 0.0 {
        return "<$0.01".into();
    }
    format!("${}.{:02}", exact(cents / 100), cents % 100)
}

/// `12.3 kB`
pub fn bytes(count: u64) -> String {
    if count < 1000 { format!("{count} B") } else { scaled(count, [" kB", " MB", " GB", " TB"]) }
}

/// Three significant digits of a count of at least a thousand.
fn scaled(count: u64, units: [&str; 4]) -> String {
    let mut value = count as f64 / 1000.0;
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals = match value {
        ..9.995 => 2,
        9.995..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}{}", units[unit])
}

/// `3m 05s`
pub fn duration(ms: u64) -> String {
    let seconds = ms / 1000;
    match seconds {
        0 => format!("{ms}ms"),
        1..60 => format!("{seconds}.{}s", ms % 1000 / 100),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", exact(seconds / 3600), seconds % 3600 / 60),
    }
}

/// `41,200 of 200,000 (21%)`
pub fn occupancy(Peak { tokens, window, .. }: Peak) -> String {
    match window.filter(|&window| window > 0) {
        Some(window) => {
            let percent = tokens as f64 * 100.0 / window as f64;
            format!("{} of {} ({percent:.0}%)", exact(tokens), exact(window))
        }
        None => exact(tokens),
    }
}

/// `2026-09-30 14:05`
pub fn minute(time: Option<Time>, zone: &Zone) -> String {
    or_dash(time.map(|Time(time)| zone.civil(time).strftime("%F %R")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_three_digits_across_a_change_of_unit() {
        let counts = [999, 1000, 9_996, 99_960, 999_499, 999_500, 1_234_567_890];
        assert_eq!(
            counts.map(rounded),
            ["999", "1.00k", "10.0k", "100k", "999k", "1.00M", "1.23B"]
        );
        assert_eq!(exact(1_002_030), "1,002,030");
    }

    #[test]
    fn a_small_cost_does_not_read_as_none() {
        let costs = [0.0, 0.0049, 0.005, 999.999, 1234.5];
        assert_eq!(costs.map(dollars), ["$0.00", "<$0.01", "$0.01", "$1,000.00", "$1,234.50"]);
    }

    #[test]
    fn a_duration_shows_its_two_largest_units() {
        assert_eq!(
            [40, 59_990, 185_000, 7_380_000].map(duration),
            ["40ms", "59.9s", "3m 05s", "2h 03m"]
        );
    }
}
