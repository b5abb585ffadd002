//! The one list of first-party adapters. Nothing else in the host names a harness.
//!
//! To bundle another, add it to this crate's `Cargo.toml` and to [`modules`].

use harnesslens_adapter_api::abi::ModuleRef;

/// The root module of each.
pub fn modules() -> Vec<ModuleRef> {
    vec![
        ModuleRef::of::<harnesslens_antigravity::Antigravity>(),
        ModuleRef::of::<harnesslens_atif::Atif>(),
        ModuleRef::of::<harnesslens_augment::Augment>(),
        ModuleRef::of::<harnesslens_claude_code::ClaudeCode>(),
        ModuleRef::of::<harnesslens_cline::Cline>(),
        ModuleRef::of::<harnesslens_codex::Codex>(),
        ModuleRef::of::<harnesslens_copilot::Copilot>(),
        ModuleRef::of::<harnesslens_cursor::Cursor>(),
        ModuleRef::of::<harnesslens_droid::Droid>(),
        ModuleRef::of::<harnesslens_gemini::Gemini>(),
        ModuleRef::of::<harnesslens_goose::Goose>(),
        ModuleRef::of::<harnesslens_grok::Grok>(),
        ModuleRef::of::<harnesslens_hermes::Hermes>(),
        ModuleRef::of::<harnesslens_kilo::Kilo>(),
        ModuleRef::of::<harnesslens_kimi::Kimi>(),
        ModuleRef::of::<harnesslens_openclaw::OpenClaw>(),
        ModuleRef::of::<harnesslens_opencode::OpenCode>(),
        ModuleRef::of::<harnesslens_openhands::OpenHands>(),
        ModuleRef::of::<harnesslens_pi::Pi>(),
        ModuleRef::of::<harnesslens_qwen::Qwen>(),
    ]
}
