"""The `type` that each event and effect has on the wire. `bridge/protocol.ts` lists the same.

A class can be renamed freely. A tag cannot: installed bridges and undelivered events use it.
"""

from collections.abc import Mapping

from opsx_host.session import effects, events

TAGS: Mapping[type, str] = {
    events.Open: "open",
    events.Facts: "facts",
    events.Start: "start",
    events.Launched: "launched",
    events.Prompt: "prompt",
    events.Request: "request",
    events.SideRequest: "side_request",
    events.Used: "used",
    events.Prefixes: "prefixes",
    events.Response: "response",
    events.Recheck: "recheck",
    events.Preparation: "preparation",
    events.ChecksRan: "checks_ran",
    events.Compacted: "compacted",
    events.Delegation: "delegation",
    events.ToolCall: "tool_call",
    events.ToolResult: "tool_result",
    events.Yielded: "yielded",
    events.Note: "note",
    events.Lull: "lull",
    events.Idle: "idle",
    events.End: "end",
    events.Command: "command",
    events.Complete: "complete",
    events.Failed: "failed",
    effects.Notify: "notify",
    effects.Log: "log",
    effects.ShowWidget: "show_widget",
    effects.ShowStatus: "show_status",
    effects.SetTitle: "set_title",
    effects.Instruct: "instruct",
    effects.Tell: "tell",
    effects.Halt: "halt",
    effects.Allow: "allow",
    effects.RunChecks: "run_checks",
    effects.Wait: "wait",
    effects.Retry: "retry",
    effects.Booked: "booked",
    effects.Assign: "assign",
    effects.Quiet: "quiet",
    effects.Block: "block",
    effects.Reply: "reply",
    effects.SetRoles: "set_roles",
    effects.SetModel: "set_model",
    effects.Override: "override",
    effects.Remember: "remember",
    effects.Fetch: "fetch",
    effects.Offer: "offer",
}
