//! What only the Rust SDK has to get right, for `tests/e2e/test_rust.py`.

use futures_channel::oneshot;
use plugbay::{Agent, Context, Handle, Message, Payload, Plugin, Result, State, Stop, Value, json};
use schemars::JsonSchema;
use serde::Deserialize;
use std::task::Poll;
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Panics if the environment names this place.
fn trip(place: &str) {
    let trap = std::env::var("PROBE_TRAP").unwrap_or_default();
    assert!(trap != place, "tripped in {place}");
}

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("the bomb went off");
    }
}

#[derive(Deserialize, JsonSchema)]
struct Settings {
    #[serde(default)]
    #[schemars(extend("writeOnly" = true))]
    token: String,
}

#[derive(Default)]
struct Probe {
    token: String,
    waiters: Vec<oneshot::Sender<Message>>,
    hooks: Vec<&'static str>,
    lingerer: Option<JoinHandle<String>>,
}

impl Probe {
    fn new(Settings { token }: Settings, _: &Context) -> Result<Self> {
        trip("init");
        let mut probe = Self::default();
        probe.token = token;
        Ok(probe)
    }

    fn note(&mut self, hook: &'static str) -> Result {
        trip(hook);
        self.hooks.push(hook);
        Ok(())
    }
}

/// Uses a handle and a message until after the instance has stopped.
fn linger(handle: &Handle, msg: &Message) -> String {
    loop {
        match handle.find("nobody") {
            Ok(_) => thread::sleep(Duration::from_millis(1)),
            Err(error) => return format!("{:?} {:?}", error.status(), msg.text()),
        }
    }
}

async fn yield_once() {
    let mut has_yielded = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Sends a request after being woken by a thread, or by the task of the message `release`.
async fn ask_when_woken(ctx: &Context, woken: oneshot::Receiver<Message>) -> Result<String> {
    let word = woken.await?;
    ctx.sleep(Duration::from_millis(1)).await?;
    Ok(ctx.ask("upper", &word).await?.text()?.into())
}

impl Agent for Probe {
    async fn on_message_async(state: &State<Self>, ctx: &Context, msg: &Message) -> Result {
        let token = state.with(|it| it.token.clone());
        let (wake, woken) = oneshot::channel();
        let mut result = String::new();
        match msg.text()? {
            "thread" => {
                let word = msg.clone();
                thread::spawn(move || {
                    thread::sleep(Duration::from_millis(5));
                    wake.send(word)
                });
                result = ask_when_woken(ctx, woken).await?;
            }
            "wait" => {
                state.with(|it| it.waiters.push(wake));
                result = ask_when_woken(ctx, woken).await?;
            }
            "release" => {
                for waiter in state.with(|it| std::mem::take(&mut it.waiters)) {
                    waiter.send(msg.clone()).map_err(|_| "it waits no more")?;
                }
            }
            "yield" => {
                yield_once().await;
                ctx.checkpoint().await?;
                ctx.room().await?;
                result = ctx.random().to_string();
            }
            "pieces" => {
                let mut stream = ctx.ask_stream("conformer", "stream")?;
                while let Some(piece) = stream.next().await? {
                    result += &format!("[{}]", piece.text()?);
                }
            }
            "event" => {
                let event = Payload::event("rang", "inspect").metadata(json!({"k": 1}));
                ctx.send(ctx.name(), event)?;
            }
            "inspect" => {
                let role = &ctx.describe(ctx.name())?["role"];
                result = format!(
                    "{} {} {role}",
                    msg.is_event("rang"),
                    msg.metadata::<Value>()?
                );
            }
            "linger" => {
                let (handle, msg) = (ctx.handle(), msg.clone());
                state.with(|it| it.lingerer = Some(thread::spawn(move || linger(&handle, &msg))));
            }
            "current" => result = format!("{:?}", thread::current().id()),
            "panic" => panic!("the token is {token}"),
            "panic later" => {
                ctx.checkpoint().await?;
                panic!("the token is {token}");
            }
            "panic in a thread" => {
                drop(thread::spawn(move || panic!("the token is {token}")).join())
            }
            "panic with a bomb" => std::panic::panic_any(Bomb),
            "nest" => state.with(|_| state.with(|_| ())),
            "hold a bomb" => {
                let _bomb = Bomb;
                std::future::pending::<()>().await;
            }
            number => result = number.parse::<u8>()?.to_string(),
        }
        ctx.reply_or_emit(msg, "out", result)
    }

    fn on_start(&mut self, _: &Context) -> Result {
        self.note("start")
    }

    fn on_pause(&mut self, _: &Context) -> Result {
        self.note("pause")
    }

    fn on_resume(&mut self, _: &Context) -> Result {
        self.note("resume")
    }

    fn on_stop(&mut self, _: &Context, _: Stop) -> Result {
        self.note("stop")
    }

    fn health(&self) -> Result {
        if self.waiters.is_empty() {
            Ok(())
        } else {
            Err("someone waits".into())
        }
    }

    fn stats(&self) -> Value {
        json!({"hooks": self.hooks})
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if let Some(lingerer) = self.lingerer.take() {
            eprintln!("lingered until {}", lingerer.join().unwrap());
        }
        trip("drop");
    }
}

plugbay::export!({
    trip("export");
    Plugin::with_config("probe", "1.0.0", Probe::new)
        .role("prober")
        .tags(&["odd"])
        .blocking()
});
