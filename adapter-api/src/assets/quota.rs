//! Bounds what one survey lists, since the host keeps all of it.

use super::{Fault, Flaw};
use crate::NativePath;

pub(super) struct Quota {
    what: &'static str,
    most: usize,
    offered: usize,
    /// The file of the first that was left out.
    first_left_out: Option<NativePath>,
}

impl Quota {
    pub(super) fn assets() -> Self {
        Self { what: "assets", most: 250_000, offered: 0, first_left_out: None }
    }

    pub(super) fn flaws() -> Self {
        Self { what: "flaws", most: 10_000, offered: 0, first_left_out: None }
    }

    /// Whether one more, which is in the file `path`, is listed.
    pub(super) fn admit(&mut self, path: &NativePath) -> bool {
        self.offered += 1;
        if self.offered > self.most {
            self.first_left_out.get_or_insert_with(|| path.clone());
        }
        self.first_left_out.is_none()
    }

    /// The flaw that counts those that were left out.
    pub(super) fn into_flaw(self) -> Option<Flaw> {
        let Self { what, most, offered, first_left_out } = self;
        let flaw = Flaw::new(Fault::OverLimit, first_left_out?);
        let limit = format!("{most} {what} for a harness, which leaves out {}", offered - most);
        Some(flaw.subject(Some(limit)))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn assets_past_the_limit_are_counted() {
        let path = NativePath::from(Path::new("a"));
        let offer = |assets: usize| {
            let mut quota = Quota::assets();
            let listed = (0..assets).filter(|_| quota.admit(&path)).count();
            (listed, quota.into_flaw().and_then(|flaw| flaw.subject))
        };
        assert_eq!(offer(250_000), (250_000, None));
        let limit = "250000 assets for a harness, which leaves out 2";
        assert_eq!(offer(250_002), (250_000, Some(limit.into())));
    }
}
