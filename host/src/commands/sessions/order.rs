//! The flags that choose and order sessions by their figures.

use harnesslens_core::analysis::SessionSummary;

#[derive(Debug, clap::Args)]
pub struct OrderArgs {
    /// List the largest first; --limit then keeps the first N
    #[arg(long, value_enum, value_name = "KEY", default_value_t = SortKey::Started)]
    pub sort: SortKey,
    /// Only sessions that called a model whose name has this in it (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum SortKey {
    Started,
    Cost,
    Tokens,
    Failures,
    Duration,
}

impl OrderArgs {
    /// Whether every session must be read before any can be left out.
    pub fn needs_all(&self) -> bool {
        self.sort != SortKey::Started || !self.model.is_empty()
    }

    /// Takes sessions that are newest first, which stays the order of equal ones.
    pub fn apply(&self, sessions: &mut Vec<SessionSummary>) {
        if !self.model.is_empty() {
            let wanted: Vec<_> = self.model.iter().map(|name| name.to_lowercase()).collect();
            sessions.retain(|session| {
                let mut models = session.models.iter().map(|model| model.to_lowercase());
                models.any(|model| wanted.iter().any(|name| model.contains(name)))
            });
        }
        sessions.sort_by(|a, b| self.size(b).total_cmp(&self.size(a)));
    }

    /// What is not recorded comes after 0.
    fn size(&self, session: &SessionSummary) -> f64 {
        let counts = &session.totals.counts;
        let size = match self.sort {
            SortKey::Started => None,
            SortKey::Cost => counts.cost.usd,
            SortKey::Tokens => counts.usage.total().map(|tokens| tokens as f64),
            SortKey::Failures => Some(counts.failed_tool_calls as f64),
            SortKey::Duration => session.totals.wall_time_ms.map(|ms| ms as f64),
        };
        size.unwrap_or(-1.0)
    }
}
