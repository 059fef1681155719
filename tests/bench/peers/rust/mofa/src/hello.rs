//! One agent asks another, and prints the answer.

use crate::agents::{register, send};
use mofa_runtime::SimpleRuntime;
use std::sync::Arc;

pub async fn run(runtime: Arc<SimpleRuntime>) {
    let mut answers = register(&runtime, "asker").await;
    let mut questions = register(&runtime, "upper").await;
    send(&runtime, "upper", b"hello mosesaic").await;
    tokio::spawn(async move {
        let answer = questions.next().await.to_ascii_uppercase();
        send(&runtime, "asker", &answer).await;
    });
    println!("{}", String::from_utf8_lossy(&answers.next().await));
}
