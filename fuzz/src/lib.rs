//! The adapters that the fuzz targets and their seeds use.

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_claude_code::ClaudeCode;
use harnesslens_codex::Codex;
use harnesslens_copilot::Copilot;
use harnesslens_gemini::Gemini;
use harnesslens_grok::Grok;
use harnesslens_kimi::Kimi;
use harnesslens_pi::Pi;
use harnesslens_qwen::Qwen;

/// An adapter that reads its records with `Skim`.
#[derive(Clone, Copy)]
pub struct Harness {
    pub adapter: ModuleRef,
    /// A path in the harness's home at which the adapter finds a transcript.
    pub transcript: &'static str,
}

impl Harness {
    /// The harness with this id. Each call leaks a few bytes, as `ModuleRef::of` does.
    pub fn named(id: &str) -> Option<Self> {
        let (adapter, transcript) = match id {
            "claude-code" => (ModuleRef::of::<ClaudeCode>(), "projects/p/s.jsonl"),
            "codex" => (ModuleRef::of::<Codex>(), "sessions/rollout-s.jsonl"),
            "copilot" => (ModuleRef::of::<Copilot>(), "session-state/s/events.jsonl"),
            "gemini" => (ModuleRef::of::<Gemini>(), "tmp/p/chats/session-s.jsonl"),
            "grok" => (ModuleRef::of::<Grok>(), "sessions/p/s/updates.jsonl"),
            "kimi" => (ModuleRef::of::<Kimi>(), "sessions/p/session_s/agents/main/wire.jsonl"),
            "pi" => (ModuleRef::of::<Pi>(), "sessions/p/s.jsonl"),
            "qwen" => (ModuleRef::of::<Qwen>(), "projects/p/chats/s.jsonl"),
            _ => return None,
        };
        Some(Self { adapter, transcript })
    }
}
