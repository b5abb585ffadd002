//! The files that instructions import with `@path`.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeWithOffset};

use super::Config;
use super::limit::FRONT_MATTER_BYTES;
use crate::assets::{Asset, Fault, Flaw, Scope};
use crate::read::input::is_absence;

/// How many imports deep the harnesses go.
const MAX_DEPTH: usize = 5;
/// A word such as `@types/node` imports nothing, and is not meant to. These endings tell a file.
const EXTENSIONS: [&str; 9] =
    ["md", "mdc", "mdx", "markdown", "txt", "rst", "json", "toml", "yaml"];

impl Config<'_, '_> {
    /// `instructions`, with the files that those which are loaded import. An import of a file that
    /// is absent is a flaw. A file that was shadowed and is imported is loaded after all.
    pub fn with_imports(&mut self, mut instructions: Vec<Asset>) -> Vec<Asset> {
        let real = |asset: &Asset| asset.path.canonicalize().ok();
        let loaded = instructions.iter().filter(|asset| asset.is_loaded());
        let mut seen: HashSet<_> = loaded.filter_map(real).collect();
        let mut queue: VecDeque<_> = (0..instructions.len()).map(|index| (index, 0)).collect();
        while let Some((index, depth)) = queue.pop_front() {
            let importer = &mut instructions[index];
            let (scope, on_demand) = (importer.scope, importer.on_demand);
            for path in self.imported_by(importer) {
                if depth < MAX_DEPTH
                    && path.canonicalize().is_ok_and(|real| seen.insert(real))
                    && let Some(asset) = self.instructions(scope, &path)
                {
                    queue.push_back((instructions.len(), depth + 1));
                    instructions.push(asset.on_demand(on_demand));
                }
            }
        }
        instructions.retain(|it| it.is_loaded() || real(it).is_none_or(|it| !seen.contains(&it)));
        instructions
    }

    fn imported_by(&self, importer: &mut Asset) -> Vec<PathBuf> {
        // Nothing else is opened, since an import may be a file of secrets.
        if !importer.is_loaded() || importer.path.extension() != Some("md".as_ref()) {
            return Vec::new();
        }
        let text = super::text(&importer.path, FRONT_MATTER_BYTES.most).unwrap_or_default();
        let mut found = Vec::new();
        for (line, written) in imports(&text) {
            let path = match written.strip_prefix("~/") {
                Some(below) => self.inventory.user_home().map(|home| home.join(below)),
                None => importer.path.parent().map(|folder| folder.join(&written)),
            };
            let Some(path) = path else { continue };
            match path.metadata() {
                Ok(file) if file.is_file() => found.push(tidied(&path)),
                Err(error) if is_absence(&error) && is_needed(&written, importer.scope) => {
                    let flaw = Flaw::new(Fault::DeadImport, importer.path.clone());
                    let name = path.file_name().map(|name| name.to_string_lossy());
                    importer
                        .flaws
                        .extend(self.checking.then(|| flaw.line(Some(line)).subject(name)));
                }
                _ => {}
            }
        }
        found
    }
}

/// The line and path of each import in `markdown`. Code and comments hold none.
fn imports(markdown: &str) -> Vec<(u64, String)> {
    let mut imports = Vec::new();
    let (mut line, mut counted) = (1, 0);
    let mut is_code = false;
    for (event, range) in TextMergeWithOffset::new(Parser::new(markdown).into_offset_iter()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code && text.contains('@') => {
                let passed = markdown.get(counted..range.start).unwrap_or_default();
                line += passed.matches('\n').count() as u64;
                counted = counted.max(range.start);
                // A backslash keeps a space in the path.
                for word in text.replace("\\ ", "\0").split_whitespace() {
                    let Some(path) = word.strip_prefix('@') else { continue };
                    let path = path.split('#').next().unwrap_or(path);
                    let path = path.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
                    imports.extend((!path.is_empty()).then(|| (line, path.replace('\0', " "))));
                }
            }
            _ => {}
        }
    }
    imports
}

/// Whether the author surely meant a file that is there. A project may import one that each of its
/// users is free to write, and a path with a pattern or a variable is an example.
fn is_needed(written: &str, scope: Scope) -> bool {
    let is_personal = written.starts_with("~/") || written.contains(".local.");
    let has_extension = written.rsplit_once('.').is_some_and(|(_, it)| EXTENSIONS.contains(&it));
    let is_path = ["./", "../", "~/"].iter().any(|start| written.starts_with(start));
    (has_extension || is_path)
        && !(is_personal && scope == Scope::Project)
        && !written.contains(['*', '<', '{', '[', '$'])
}

/// `path` with its folder resolved, so that a file which several harnesses read has one path.
fn tidied(path: &Path) -> PathBuf {
    let has_parent_step = path.components().any(|part| part.as_os_str() == "..");
    let folder = path.parent().filter(|_| has_parent_step).map(dunce::canonicalize);
    match (folder, path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path.components().collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn an_import_starts_a_word_outside_code() {
        let text = "@a.md and @./b_c.md, (@no.md) `@no.md` x@no.md\n@d.md#top @e\\ f.md **@g.md**\n\
                    ```\n@no.md\n```\n\n    @no.md\n\n<!-- @no.md -->\n- @h.md.\n";
        let expected =
            [(1, "a.md"), (1, "./b_c.md"), (2, "d.md"), (2, "e f.md"), (2, "g.md"), (10, "h.md")];
        assert_eq!(imports(text), expected.map(|(line, path)| (line, path.to_owned())));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn each_import_is_on_its_line(text in r"(@a|@é|[ \n`*>#\[\]()-]|\r\n){0,40}") {
            for (line, _) in imports(&text) {
                prop_assert!(text.lines().nth(line as usize - 1).unwrap().contains('@'));
            }
        }
    }
}
