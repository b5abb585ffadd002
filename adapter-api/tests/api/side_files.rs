//! A side file that holds a session's tokens cannot go missing in silence.

use std::path::Path;

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::conformance::{self, Check, Reading};
use harnesslens_adapter_api::event::{ModelResponse, UsageReport};
use harnesslens_adapter_api::{
    Adapter, Capability, Emitter, Error, Key, Listing, Manifest, Sink, Source, Usage, Wants,
};

use crate::toy::Home;

/// Reads calls from `log.jsonl`, and their output tokens from `total`.
struct Split<const REQUIRES: bool>;

impl<const REQUIRES: bool> Adapter for Split<REQUIRES> {
    fn manifest() -> Manifest {
        Manifest::new("split", "Split", "1.0.0").capability(Capability::SessionAnalysis)
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        let root = listing.root("");
        listing.add(Source::new(root.join("log.jsonl")));
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        vec![Source::new(file)]
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        out.enter("chat", None);
        let path = source.path.with_file_name("total");
        let file = if REQUIRES { out.require(&path) } else { out.consult(&path) };
        let total = file.and_then(|mut file| file.head(20).trim().parse::<u64>().ok());
        out.lines(&source.path, "log", |record, out| {
            let emitter = Emitter::new(record.at, Key::new("call"), None);
            emitter.emit(ModelResponse::new(Usage::new()), None, out);
            emitter.emit(UsageReport::new(Usage::new().output(total), "total"), None, out);
            Ok(())
        });
        Ok(())
    }
}

fn failed<A: Adapter>(home: &Home) -> Vec<Check> {
    let mut adapter = ModuleRef::of::<A>();
    let report = conformance::examine(&mut adapter, &A::manifest(), home.path(), &|_, _| None);
    report.findings.iter().map(|finding| finding.check).collect()
}

#[test]
fn the_kit_fails_an_adapter_that_only_consults_it() {
    let home = Home::of("{}\n");
    home.write("total", "7\n");
    assert_eq!(failed::<Split<true>>(&home), []);
    assert_eq!(failed::<Split<false>>(&home), [Check::Absence]);
}

#[test]
fn a_required_file_that_is_absent_or_empty_is_a_problem() {
    let home = Home::of("{}\n");
    let problems = || Reading::of::<Split<true>>(home.path(), Wants::default()).problems().len();
    assert_eq!(problems(), 1);
    home.write("total", "");
    assert_eq!(problems(), 1);
    home.write("total", "7\n");
    assert_eq!(problems(), 0);
}
