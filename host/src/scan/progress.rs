//! A progress bar, for a terminal that has waited long enough to wonder.

use std::env;
use std::io::{self, IsTerminal};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use console::Term;
use crossbeam_channel::{Sender, bounded};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// The clock of one command.
pub struct Progress {
    show_from: Option<Instant>,
}

/// One stage of the work. Dropping it clears the bar.
pub struct Stage {
    shown: Option<(ProgressBar, Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn new() -> Self {
        let is_dumb = env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        let can_show = io::stderr().is_terminal() && !is_dumb;
        Self { show_from: can_show.then(|| Instant::now() + PATIENCE) }
    }

    pub fn hide(&mut self) {
        self.show_from = None;
    }

    /// Begins reading `bytes`, or with `None`, looking for them.
    pub fn stage(&self, bytes: Option<u64>) -> Stage {
        let shown = self.show_from.map(|show_from| {
            let template = match bytes {
                Some(_) => "reading {bar:40} {decimal_bytes} of {decimal_total_bytes}",
                None => "looking for transcripts {spinner}",
            };
            let style = ProgressStyle::with_template(template).expect("the templates are fixed");
            let bar = ProgressBar::with_draw_target(bytes, ProgressDrawTarget::hidden())
                .with_style(style);
            let (running, stopped) = bounded::<()>(0);
            let drawn = bar.clone();
            let drawing = thread::spawn(move || {
                let still_running =
                    |until| stopped.recv_deadline(until).is_err_and(|e| e.is_timeout());
                if still_running(show_from) {
                    // indicatif's own target takes a terminal without `TERM` for a dumb one.
                    let terminal = Box::new(Term::buffered_stderr());
                    drawn.set_draw_target(ProgressDrawTarget::term_like_with_hz(terminal, 20));
                    drawn.tick();
                    while still_running(Instant::now() + TICK) {
                        drawn.tick();
                    }
                }
                drawn.finish_and_clear();
            });
            (bar, running, drawing)
        });
        Stage { shown }
    }
}

impl Stage {
    pub fn advance(&mut self, bytes: u64) {
        if let Some((bar, ..)) = &self.shown {
            // Side files and compression make a source larger than it was listed.
            bar.inc(bytes.min(bar.length().unwrap_or(0).saturating_sub(bar.position())));
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if let Some((_, running, drawing)) = self.shown.take() {
            drop(running);
            let _ = drawing.join();
        }
    }
}
