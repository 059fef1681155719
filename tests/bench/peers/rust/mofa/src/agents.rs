//! Registering an agent, and its mail.

use mofa_kernel::agent::AgentState;
use mofa_runtime::{AgentConfig, AgentEvent, AgentMetadata, SimpleRuntime};
use tokio::sync::mpsc::Receiver;

pub struct Mailbox(Receiver<AgentEvent>);

impl Mailbox {
    pub async fn next(&mut self) -> Vec<u8> {
        match self.0.recv().await {
            Some(AgentEvent::Custom(_, bytes)) => bytes,
            other => panic!("unexpected mail: {other:?}"),
        }
    }
}

pub async fn register(runtime: &SimpleRuntime, id: &str) -> Mailbox {
    let metadata = AgentMetadata {
        id: id.into(),
        name: id.into(),
        description: None,
        version: None,
        capabilities: Default::default(),
        state: AgentState::Ready,
    };
    let registering = runtime.register_agent(metadata, AgentConfig::new(id, id), "worker");
    Mailbox(registering.await.unwrap())
}

/// The event has no name, which spares an allocation for each copy.
pub fn event(bytes: &[u8]) -> AgentEvent {
    AgentEvent::Custom(String::new(), bytes.to_vec())
}

pub async fn send(runtime: &SimpleRuntime, to: &str, bytes: &[u8]) {
    runtime.send_to_agent(to, event(bytes)).await.unwrap();
}
