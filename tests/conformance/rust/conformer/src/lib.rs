use plugbay::{
    Agent, Content, Context, Message, Payload, Plugin, Priority, Result, State, Stop, Value, json,
};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::{Duration, UNIX_EPOCH};

const TICK: Duration = Duration::from_millis(5);

#[derive(Deserialize, JsonSchema)]
struct Settings {
    greeting: Option<String>,
}

struct Conformer {
    greeting: String,
    count: u64,
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

impl Conformer {
    fn new(settings: Settings, _: &Context) -> Result<Self> {
        let greeting = settings.greeting.unwrap_or_else(|| "hello".into());
        Ok(Self { greeting, count: 0 })
    }

    fn count(&mut self) -> u64 {
        self.count += 1;
        self.count
    }

    fn answer(
        &mut self,
        ctx: &Context,
        msg: &Message,
        verb: &str,
        rest: &str,
    ) -> Result<Payload<'static>> {
        let done = |()| String::from("done");
        let text = match verb {
            "count" => self.count().to_string(),
            "greet" => format!("{} from {}", self.greeting, ctx.name()),
            "inspect" => {
                let priority = msg.priority() as i32;
                format!("{} {} {priority} {}", msg.from(), msg.name(), msg.trace())
            }
            "json" => return Payload::json(&rest.parse::<Value>()?),
            "send" => {
                let (to, text) = first_word(rest);
                ctx.send(
                    to,
                    Payload::text(text)
                        .priority(Priority::High)
                        .task_type("note"),
                )?;
                "sent".into()
            }
            "after" => ctx.after(TICK, rest).map(done)?,
            "every" => ctx.every(TICK, rest).map(done)?,
            "cancel" => ctx.cancel_timer(rest).map(done)?,
            "subscribe" => ctx.subscribe(rest).map(done)?,
            "unsubscribe" => ctx.unsubscribe(rest).map(done)?,
            "find" => ctx.find(rest)?.join(","),
            "spawn" => ctx.spawn(json!({"plugin": "upper", "name": rest}))?,
            "roll" => {
                let now = ctx.now().duration_since(UNIX_EPOCH)?;
                format!("{} {}", now.as_nanos(), ctx.random())
            }
            "log" => {
                ctx.log(rest);
                "done".into()
            }
            "stream" => {
                ctx.reply_part(msg, "a")?;
                ctx.reply_part(msg, "b")?;
                "c".into()
            }
            "fail" => return Err("failed on purpose".into()),
            "panic" => panic!("panicked on purpose"),
            "finish" => {
                ctx.finish();
                "done".into()
            }
            _ => {
                return Ok(Payload::new(
                    Content::Text,
                    [b"heard ", msg.bytes()].concat(),
                ));
            }
        };
        Ok(text.into())
    }
}

impl Agent for Conformer {
    async fn on_message_async(state: &State<Self>, ctx: &Context, msg: &Message) -> Result {
        let (verb, rest) = first_word(msg.text().unwrap_or_default());
        let result = match verb {
            "ask" | "hurry" => {
                let (to, text) = first_word(rest);
                let mut request = Payload::text(text);
                if verb == "hurry" {
                    request = request.timeout(Duration::from_millis(50));
                }
                match ctx.ask(to, request).await {
                    Ok(answer) => {
                        state.with(Self::count);
                        format!("answer {}", answer.text()?).into()
                    }
                    Err(error) => format!("error {}", error.status().code()).into(),
                }
            }
            "sleep" => {
                ctx.sleep(Duration::from_millis(rest.parse()?)).await?;
                state.with(Self::count);
                "slept".into()
            }
            _ => state.with(|it| it.answer(ctx, msg, verb, rest))?,
        };
        ctx.reply_or_emit(msg, "out", result)
    }

    fn on_timer(&mut self, ctx: &Context, tick: &Message) -> Result {
        ctx.emit("out", format!("tick {}", tick.name()))
    }

    fn on_stop(&mut self, ctx: &Context, reason: Stop) -> Result {
        if reason == Stop::Final {
            ctx.emit("out", format!("total {}", self.count))?;
        }
        Ok(())
    }
}

plugbay::export!(
    Plugin::with_config("conformer", "1.0.0", Conformer::new)
        .description("Conforms.")
        .outputs(&["out"])
        .saves(|it| &mut it.count)
);
