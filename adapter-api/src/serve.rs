//! Answers a request by calling the adapter.

use crate::assets::Inventory;
use crate::outbox::Outbox;
use crate::wire::{Message, Request};
use crate::{Adapter, Error, Listing, Sink};

pub(crate) fn serve<A: Adapter>(
    request: &[u8],
    write: &mut dyn FnMut(&[u8]) -> bool,
) -> Result<(), Error> {
    let request = Request::from_bytes(request).map_err(|_| Error::Failed("a malformed request"))?;
    let mut outbox = Outbox::new(write);
    match request {
        Request::Discover(request) => {
            let mut listing = Listing::new(request, outbox);
            A::discover(&mut listing)?;
            listing.finish();
        }
        Request::Identify(request) => {
            for source in A::identify(&request.file) {
                outbox.send(&Message::Source(source));
            }
            outbox.flush();
        }
        Request::Read(request) => {
            let mut sink = Sink::new(request.wants, request.repairs, outbox);
            A::read(&request.source, &mut sink)?;
            sink.finish();
        }
        Request::Baseline(()) => {
            if let Some(baseline) = A::baseline() {
                outbox.send(&Message::Baseline(baseline.into()));
            }
            outbox.flush();
        }
        Request::Assets(request) => {
            let mut inventory = Inventory::new(request, outbox);
            A::assets(&mut inventory)?;
            inventory.finish();
        }
        Request::Checkup(request) => {
            let mut inventory = Inventory::new(request, outbox);
            A::checkup(&mut inventory)?;
            inventory.finish();
        }
        Request::Unrecognised(_) => return Err(Error::Unsupported),
    }
    Ok(())
}
