//! The files that a session's tools read and changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use harnesslens_adapter_api::event::ToolKind;
use serde::Serialize;

use super::Timeline;
use crate::analysis::figures::sum;

/// The calls that named one file and did not fail.
#[derive(Debug, Serialize)]
pub struct FileUse {
    pub file_path: Arc<str>,
    pub tool_calls: u64,
    pub tool_result_bytes: Option<u64>,
}

/// The files that the agents together read more than once, most often first.
pub fn repeated_reads(timelines: &[Timeline]) -> Vec<FileUse> {
    let mut reads = uses(timelines, &[ToolKind::Read]);
    reads.retain(|file| file.tool_calls > 1);
    reads
}

/// The files that were written, removed or moved, most often first.
pub fn edited_files(timelines: &[Timeline]) -> Vec<FileUse> {
    uses(timelines, &[ToolKind::Edit, ToolKind::Delete, ToolKind::Move])
}

fn uses(timelines: &[Timeline], kinds: &[ToolKind]) -> Vec<FileUse> {
    let mut by_path = BTreeMap::new();
    for tool in timelines.iter().flat_map(Timeline::tools) {
        if tool.failed() || !tool.tool_kind.is_some_and(|kind| kinds.contains(&kind)) {
            continue;
        }
        for path in tool.file_path.iter().chain(&tool.other_paths) {
            let file = by_path.entry(path).or_insert_with(|| FileUse {
                file_path: Arc::clone(path),
                tool_calls: 0,
                tool_result_bytes: None,
            });
            file.tool_calls += 1;
            file.tool_result_bytes = sum([file.tool_result_bytes, tool.result_size]);
        }
    }
    let mut files: Vec<_> = by_path.into_values().collect();
    files.sort_by_key(|file| Reverse((file.tool_calls, file.tool_result_bytes)));
    files
}
