//! Model calls, from the ledger and from the usage of replies.
//!
//! The ledger has a row for every call, and no link to its reply. A fork copies the replies with
//! their usage, and no row. So a row is matched to a reply by its token counts and takes that
//! reply's key, and a copied reply is a call by itself. The call then counts once, whichever of the
//! two sessions is left.
//!
//! A row whose reply is deleted has a key of its own. A copy that has both gives the host both keys.

use std::collections::{HashMap, VecDeque};

use harnesslens_adapter_api::event::{Kind, ModelResponse, Purpose, UsageReport};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{
    Amount, Emitter, Key, Lack, Sink, StatedSum, Timestamp, Usage, UsageKeys, skip_reason,
};
use harnesslens_adapter_sqlite::{Document, Parsed};

use crate::record::{self, Call, LEDGER, Message, Metadata, Session};

const ROW_KEYS: UsageKeys = UsageKeys::new(LEDGER, &[])
    .optional(&["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"])
    .unused(&["id", "created_timestamp", "total_tokens", "cost", "is_compaction"]);
const REPLY_PATH: &str = "metadata_json.usage";
const REPLY_KEYS: UsageKeys = UsageKeys::new(REPLY_PATH, &[])
    .optional(&["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"])
    .unused(&["totalTokens", "cost", "elapsedMs", "timeToFirstTokenMs"]);
/// How far apart a compaction's notice and the row of its call can be written.
const SUMMARY_MILLIS: i64 = 60_000;

/// The calls of one session.
pub struct Ledger<'a> {
    session: &'a Session<'a>,
    key: Key,
    created: Option<Timestamp>,
    /// `None` once a reply has taken it.
    rows: Vec<Option<Parsed<'a, Call<'a>>>>,
    /// Positions in `rows`, by the size of the prompt and of the output.
    replies: HashMap<(Option<u64>, Option<u64>), VecDeque<usize>>,
    summaries: VecDeque<(Option<Timestamp>, usize)>,
    in_rows: Usage,
    in_copies: Usage,
    dollars: f64,
    has_reply: bool,
}

impl<'a> Ledger<'a> {
    pub fn new(
        documents: &'a [Document<'_>],
        session: &'a Session<'a>,
        key: Key,
        created: Option<Timestamp>,
        out: &mut Sink<'_>,
    ) -> Self {
        let mut ledger = Self {
            session,
            key,
            created,
            rows: Vec::new(),
            replies: HashMap::new(),
            summaries: VecDeque::new(),
            in_rows: Usage::new(),
            in_copies: Usage::new(),
            dollars: 0.0,
            has_reply: false,
        };
        for document in documents {
            if let Some(row) = document.parse(out) {
                ledger.add(row, out);
            }
        }
        ledger
    }

    fn add(&mut self, row: Parsed<'a, Call<'a>>, out: &mut Sink<'_>) {
        // It stands for what the session had used before the ledger, which is in the remainder.
        if row.value.cost_source.as_deref() == Some("carried_forward") {
            return out.skip(row.at, skip_reason::ECHO);
        }
        if let Some(raw) = row.raw {
            out.check_usage(row.at, raw, &ROW_KEYS);
        }
        let usage = row.value.usage();
        self.in_rows = self.in_rows.plus(usage);
        self.dollars += row.value.cost.unwrap_or(0.0);
        let position = self.rows.len();
        if row.value.is_compaction == Some(1) {
            self.summaries.push_back((record::time(row.value.created_timestamp), position));
        } else {
            self.replies.entry((usage.prompt(), usage.output)).or_default().push_back(position);
        }
        self.rows.push(Some(row));
    }

    /// Emits the call of an assistant's `message`, if it has usage.
    pub fn reply(
        &mut self,
        emitter: Emitter<'_>,
        message: &Message<'_>,
        metadata: &Metadata<'_>,
        out: &mut Sink<'_>,
    ) {
        let inference = metadata.inference.as_ref();
        let calls_a_tool = message.content_json.iter().any(|block| block.outcome.is_some());
        self.has_reply |= inference.is_some() || calls_a_tool;
        let Some(own) = metadata.usage.and_then(|raw| parse_usage(emitter, raw, out)) else {
            return;
        };
        let usage = own.usage();
        let position = self.replies.get_mut(&(usage.prompt(), usage.output));
        let position = position.and_then(VecDeque::pop_front);
        let row = position.and_then(|position| self.take(position, emitter, out));
        if row.is_none() {
            // The ledger has all of the session's own calls, so this one is there in another form.
            if emitter.time > self.created && !self.rows.is_empty() {
                return;
            }
            self.in_copies = self.in_copies.plus(usage);
            self.dollars += own.cost.unwrap_or(0.0);
        }
        let call = row.as_ref().map_or(&own, |row| &row.value);
        let model =
            inference.and_then(|it| it.resolved_model.as_ref().or(it.requested_model.as_ref()));
        let provider = inference.and_then(|it| it.provider.as_ref());
        let response = response(call)
            .response_id(message.message_id.as_ref())
            .model(call.model.as_ref().or(model))
            .provider(provider.or(self.session.provider_name.as_ref()));
        emit(emitter, response, out);
    }

    /// Emits the call that wrote the summary before a compaction's `notice`.
    pub fn summary(&mut self, notice: Emitter<'_>, out: &mut Sink<'_>) {
        let millis = |time: Option<Timestamp>| time.map_or(0, Timestamp::millis);
        let lag = |row: &(Option<Timestamp>, usize)| millis(row.0) - millis(notice.time);
        while self.summaries.pop_front_if(|row| lag(row) < -SUMMARY_MILLIS).is_some() {}
        let is_own = notice.time >= self.created;
        let found = self.summaries.pop_front_if(|row| is_own && lag(row) <= SUMMARY_MILLIS);
        match found.and_then(|(_, position)| self.take(position, notice, out)) {
            Some(row) => self.emit_row(notice, &row.value, out),
            None => notice.gap(Lack::Call, "the call that wrote a summary", out),
        }
    }

    /// Gives a row to `message`. Goose writes the row first, so an export may hold it by itself.
    fn take(
        &mut self,
        position: usize,
        message: Emitter<'_>,
        out: &mut Sink<'_>,
    ) -> Option<Parsed<'a, Call<'a>>> {
        let row = self.rows[position].take()?;
        out.skip(row.at, skip_reason::ECHO);
        let row_key = self.row_key(&row.value);
        out.retract(Kind::ModelResponse, row_key, message.time);
        out.same_call(message.key, row_key);
        Some(row)
    }

    fn row_key(&self, call: &Call<'_>) -> Key {
        self.key.nth(call.id.unwrap_or(0)).nth(call.usage().total().unwrap_or(0))
    }

    fn emit_row(&self, emitter: Emitter<'_>, call: &Call<'_>, out: &mut Sink<'_>) {
        let response = response(call).model(call.model.as_ref());
        emit(emitter, response.provider(self.session.provider_name.as_ref()), out);
    }

    /// Emits the rows that no message took, and what only the totals of the `session` row hold.
    pub fn finish(self, session: Option<Emitter<'_>>, out: &mut Sink<'_>) {
        for row in self.rows.iter().flatten() {
            let time = record::time(row.value.created_timestamp);
            self.emit_row(row.emitter(self.row_key(&row.value), time), &row.value, out);
            // Nothing links the row to a copy of the reply alone.
            let what =
                "the replies of some calls, which count twice if a fork or an export has them";
            out.not_recorded(row.at, what);
        }
        let Some(emitter) = session else { return };
        let stated = self.session.usage();
        if !self.rows.is_empty() {
            let sum = StatedSum::new(self.key, "accumulated_tokens", stated);
            out.stated_sum(emitter.at, sum.counted(Some(self.in_rows)));
        }
        let counted = self.in_rows.plus(self.in_copies);
        let remainder = stated.minus(counted);
        if remainder.total() > Some(0) {
            let dollars = self.session.accumulated_cost.map(|total| total - self.dollars);
            let report = UsageReport::new(remainder, "session_remainder");
            emitter.emit(report.recorded_usd(dollars.and_then(Amount::positive)), None, out);
            out.not_recorded(emitter.at, "the number of model calls behind a session's total");
        } else if self.has_reply && self.rows.is_empty() && counted.total().is_none() {
            out.not_recorded(emitter.at, "the usage of a session");
        }
    }
}

fn parse_usage<'a>(emitter: Emitter<'_>, raw: Raw<'a>, out: &mut Sink<'_>) -> Option<Call<'a>> {
    out.check_usage(emitter.at, raw, &REPLY_KEYS);
    let call = out.parse(emitter.at, REPLY_PATH, raw);
    call.inspect_err(|_| out.missing(emitter.at, REPLY_PATH)).ok()
}

fn response<'a>(call: &Call<'_>) -> ModelResponse<'a> {
    ModelResponse::new(call.usage())
        .purpose((call.is_compaction == Some(1)).then_some(Purpose::Compaction))
        .recorded_usd(call.cost.and_then(Amount::positive))
        .stated_total(call.total_tokens)
}

fn emit(emitter: Emitter<'_>, response: ModelResponse<'_>, out: &mut Sink<'_>) {
    let lack = match (response.usage.input, response.usage.output) {
        (Some(_), Some(_)) => None,
        (Some(_), None) => Some(Lack::Output),
        (None, Some(_)) => Some(Lack::Input),
        (None, None) => Some(Lack::Usage),
    };
    emitter.emit(response, None, out);
    if let Some(lack) = lack {
        emitter.gap(lack, "the token counts of a model call", out);
    }
}
