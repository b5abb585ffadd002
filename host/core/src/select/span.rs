//! The stretch of time in which the tokens of a total were used.

use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::event::{Body, Event};

/// From one instant to another, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub first: Timestamp,
    pub last: Timestamp,
}

impl Span {
    /// For a report of tokens that states its span. It reaches to the event's time, since the
    /// tokens count there.
    #[inline]
    pub fn of_total(event: &Event<'_>) -> Option<Self> {
        let Body::UsageReport(report) = &event.body else { return None };
        let is_stated = report.span_start.is_some() || report.span_end.is_some();
        if !is_stated || report.usage.total().unwrap_or(0) == 0 {
            return None;
        }
        let times = [report.span_start, report.span_end, event.time].into_iter().flatten();
        Some(Self { first: times.clone().min()?, last: times.max()? })
    }
}
