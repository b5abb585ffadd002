//! A progress bar, which appears on a terminal once a command has run for half a second.

use std::env;
use std::io::{self, IsTerminal};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use console::Term;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use harnesslens_core::scan::{Progress, Stage};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const SHOW_AFTER: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

pub struct TerminalProgress {
    /// `None` if standard error cannot show a bar.
    show_from: Option<Instant>,
}

impl TerminalProgress {
    pub fn new() -> Self {
        let is_dumb = env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        let can_show = io::stderr().is_terminal() && !is_dumb;
        Self { show_from: can_show.then(|| Instant::now() + SHOW_AFTER) }
    }
}

impl Progress for TerminalProgress {
    fn begin(&self, bytes: Option<u64>) -> Box<dyn Stage> {
        let Some(show_from) = self.show_from else { return Box::new(()) };
        let template = match bytes {
            Some(_) => "reading {bar:40} {decimal_bytes} of {decimal_total_bytes}",
            None => "looking for transcripts {spinner}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are fixed");
        let bar =
            ProgressBar::with_draw_target(bytes, ProgressDrawTarget::hidden()).with_style(style);
        let (stop, stopped) = bounded(1);
        let drawn = bar.clone();
        let drawing = Some(thread::spawn(move || draw(&drawn, show_from, &stopped)));
        Box::new(Bar { bar, stop, drawing })
    }
}

fn draw(bar: &ProgressBar, show_from: Instant, stopped: &Receiver<()>) {
    if stopped.recv_deadline(show_from) == Err(RecvTimeoutError::Timeout) {
        // indicatif's own target draws nothing if `TERM` is not set.
        let terminal = Box::new(Term::buffered_stderr());
        bar.set_draw_target(ProgressDrawTarget::term_like_with_hz(terminal, 20));
        bar.tick();
        while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            bar.tick();
        }
    }
    bar.finish_and_clear();
}

/// The bar of one stage. Dropping it clears it from the terminal.
struct Bar {
    bar: ProgressBar,
    stop: Sender<()>,
    drawing: Option<JoinHandle<()>>,
}

impl Stage for Bar {
    fn advance(&mut self, bytes: u64) {
        // Side files and compression make a source larger than it was listed.
        let left = self.bar.length().unwrap_or(0).saturating_sub(self.bar.position());
        self.bar.inc(bytes.min(left));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        if let Some(drawing) = self.drawing.take() {
            let _ = drawing.join();
        }
    }
}
