//! The title of a session.
//!
//! A `summary` line is no title: it can be about another session, which only its `leafUuid` names.

use harnesslens_adapter_api::{Record, Sink};

/// The latest of each kind.
#[derive(Default)]
pub(crate) struct Titles {
    by_user: Option<String>,
    by_model: Option<String>,
}

impl Titles {
    pub(crate) fn note(&mut self, record: Record<'_>) {
        if let Some(title) = record.find_str(&["customTitle"]) {
            self.by_user = Some(title.into()).filter(|title: &String| !title.is_empty());
        }
        if let Some(title) = record.find_str(&["aiTitle"]) {
            self.by_model = Some(title.into());
        }
    }

    pub(crate) fn report(&self, session: &str, out: &mut Sink<'_>) {
        if let Some(title) = self.by_user.as_deref().or(self.by_model.as_deref()) {
            out.enter(session, None);
            out.title(Some(title));
        }
    }
}
