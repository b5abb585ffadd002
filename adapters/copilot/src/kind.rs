//! The record types that can reach a session file, as the program's own schema names them.

/// How a record is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Start,
    Resume,
    Shutdown,
    ContextChanged,
    ModelChange,
    Info,
    UsageRecord,
    Compacted,
    Prompt,
    TurnStart,
    TurnEnd,
    Reply,
    Reasoning,
    UserTool,
    ToolStart,
    ToolEnd,
    SubagentStart,
    Skill,
    SkillDelivery,
    /// Becomes a `system` event, and changes no figure.
    Activity,
    /// The same, for the types that the published SDK leaves out.
    Internal,
    Unknown,
}

impl Kind {
    pub(crate) fn from_name(name: &str) -> Self {
        match name {
            "session.start" => Self::Start,
            "session.resume" => Self::Resume,
            "session.shutdown" => Self::Shutdown,
            "session.context_changed" => Self::ContextChanged,
            "session.model_change" => Self::ModelChange,
            "session.info" => Self::Info,
            "session.usage_record" => Self::UsageRecord,
            "session.compaction_complete" => Self::Compacted,
            "user.message" => Self::Prompt,
            "assistant.turn_start" => Self::TurnStart,
            "assistant.turn_end" => Self::TurnEnd,
            "assistant.message" => Self::Reply,
            "assistant.reasoning" => Self::Reasoning,
            "tool.user_requested" => Self::UserTool,
            "tool.execution_start" => Self::ToolStart,
            "tool.execution_complete" => Self::ToolEnd,
            "subagent.started" => Self::SubagentStart,
            "skill.invoked" | "skill.invoked_ref" => Self::Skill,
            "skill.context_delivered" | "skill.context_delivered_ref" => Self::SkillDelivery,
            "abort"
            | "agent.interrupted"
            | "assistant.fusion_phase_completed"
            | "assistant.fusion_phase_failed"
            | "assistant.turn_retry"
            | "exit_plan_mode.completed"
            | "exit_plan_mode.requested"
            | "external_tool.completed"
            | "external_tool.requested"
            | "hook.end"
            | "hook.start"
            | "human_response.recorded"
            | "instruction.update"
            | "mcp.oauth_recovery_completed"
            | "permission.assentDetected"
            | "permission.carriedForward"
            | "permission.completed"
            | "permission.contextualAuthorization"
            | "permission.messageAuthorization"
            | "permission.messageAuthorizationDegraded"
            | "permission.messageAuthorizationRead"
            | "permission.requested"
            | "prompt_cache_break"
            | "sandbox.decision"
            | "session.auto_mode_resolved"
            | "session.autopilot_objective_changed"
            | "session.autopilot_stopped"
            | "session.binary_asset"
            | "session.canvas.recorded"
            | "session.canvas.removed"
            | "session.compaction_start"
            | "session.completion_receipt"
            | "session.context_cleared"
            | "session.error"
            | "session.fusion_completed"
            | "session.fusion_resolved"
            | "session.fusion_route_failed"
            | "session.handoff"
            | "session.import_legacy"
            | "session.mode_changed"
            | "session.mode_notice_delivered"
            | "session.model_deselected"
            | "session.permission_recovery"
            | "session.permissions_changed"
            | "session.plan_changed"
            | "session.quota_observation"
            | "session.remote_steerable_changed"
            | "session.schedule_cancelled"
            | "session.schedule_created"
            | "session.schedule_rearmed"
            | "session.session_limits_changed"
            | "session.snapshot_rewind"
            | "session.task_complete"
            | "session.title_changed"
            | "session.truncation"
            | "session.usage_checkpoint"
            | "session.warning"
            | "session.workspace_file_changed"
            | "subagent.completed"
            | "subagent.configured"
            | "subagent.deselected"
            | "subagent.failed"
            | "subagent.selected"
            | "system.message"
            | "system.notification"
            | "tool_search.activated" => Self::Activity,
            "session.fusion_change_checkpoint"
            | "session.fusion_commit_started"
            | "session.fusion_handoff"
            | "session.request_body_compression_disabled" => Self::Internal,
            // No schema has these. They trace a summary call, whose usage is on the compaction.
            "model.captured_assignment_context"
            | "model.message"
            | "model.messages_snapshot"
            | "model.model_call_failure"
            | "model.model_call_started"
            | "model.model_call_success"
            | "model.response"
            | "model.tool_execution"
            | "model.turn_ended"
            | "model.turn_failed"
            | "model.turn_started" => Self::Internal,
            _ => Self::Unknown,
        }
    }
}
