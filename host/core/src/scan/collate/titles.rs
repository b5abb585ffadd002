//! Gives each session its title, where the user has asked for those.

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::event::Event;

use super::{Collator, CurrentSource};
use crate::index::AgentIndex;
use crate::scan::observer::Observer;
use crate::scan::session_table::{Title, TitleOrigin};

impl<O: Observer> Collator<'_, O> {
    pub(super) fn title(&mut self, current: &CurrentSource, text: &Text<'_>) {
        if let Some(agent) = current.agent {
            self.entitle(agent, text, TitleOrigin::Recorded);
        }
    }

    /// The first prompt stands in for a title, whether or not it is in the time window.
    pub(super) fn title_by_prompt(&mut self, agent: AgentIndex, event: &Event<'_>, replayed: bool) {
        if let Some(text) = &event.text
            && event.body.is_human_prompt()
        {
            let origin = if replayed { TitleOrigin::CopiedPrompt } else { TitleOrigin::Prompt };
            let known = &self.table.session_of(agent).title;
            if known.as_ref().is_none_or(|known| known.origin < origin) {
                self.entitle(agent, text, origin);
            }
        }
    }

    fn entitle(&mut self, agent: AgentIndex, text: &Text<'_>, origin: TitleOrigin) {
        if let Some(text) = self.privacy.title(text) {
            let session = self.table[agent].session;
            self.table[session].title = Some(Box::new(Title { text, origin }));
        }
    }
}
