//! The work of an `Adapter`, for any [`Dialect`].

use std::path::Path;

use harnesslens_adapter_api::{Error, Listing, Sink, Source};

use crate::dialect::Dialect;
use crate::tree::Selection;
use crate::writer::Writer;
use crate::{database, discover, storage};

impl Dialect {
    /// Lists the sources of a home.
    pub fn discover(&self, listing: &mut Listing<'_>) {
        discover::discover(self, listing);
    }

    /// The sources that `file` holds or belongs to, if this harness wrote it.
    pub fn identify(&self, file: &Path) -> Vec<Source> {
        match storage::identify(file) {
            Some(source) if Writer::of_session_file(&source.path) == self.writer => vec![source],
            Some(_) => Vec::new(),
            None => database::identify(self, file),
        }
    }

    /// Turns one source into events.
    pub fn read(&'static self, source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        match Selection::from_source(source)
            .ok_or(Error::Failed("the source is not one that it listed"))?
        {
            Selection::Database => database::read(self, source, None, out),
            Selection::Rows { root } => database::read(self, source, Some(&root), out),
            Selection::Files { root, names } => {
                storage::read(self, &source.path, &root, &names, out)
            }
            Selection::Stray => out.unreadable(
                &source.path,
                "it is one piece of a session, and the rest of its storage folder is not around it",
            ),
        }
        Ok(())
    }
}
