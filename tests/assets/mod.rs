//! `assets` and `checkup`, and the gate in front of them.

mod breakage;
mod checkup;
mod flaws;
mod gate;
mod inventory;
mod limits;
mod settings;
#[cfg(windows)]
mod windows;

use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use crate::program::{Run, harnesslens, native, scratch, write};

const SKILL: &str = "---\ndescription: Does one thing.\n---\nCANARY_BODY\n";

/// A user's home, with the workspace `shop` in it.
struct Home(TempDir);

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Self(scratch());
        home.write("shop/README", "");
        files.iter().for_each(|(path, text)| home.write(path, text));
        home
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(native(path))
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        write(&self.path(path), contents);
    }

    /// A run that starts in the workspace.
    fn run(&self, arguments: &str) -> Run {
        let mut run = harnesslens(arguments).home(self.path("")).env("PATH", "/usr/bin:/bin");
        run.command.current_dir(self.path("shop"));
        run
    }

    /// Each of `rows` as the values of `keys`, with `-` for `null` and paths from the home.
    fn lines(&self, rows: &Value, keys: &str) -> Vec<String> {
        let home = self.path("");
        lines(rows, keys)
            .iter()
            .map(|line| {
                line.replace(home.to_str().unwrap(), "").replace(std::path::MAIN_SEPARATOR, "/")
            })
            .collect()
    }
}

fn lines(rows: &Value, keys: &str) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let line = |row: &Value| keys.split(' ').map(|key| text(&row[key])).collect::<Vec<_>>();
    rows.as_array().unwrap().iter().map(|row| line(row).join(" ")).collect()
}
