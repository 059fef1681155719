//! One task asks another, and prints the answer.

use tokio::sync::oneshot;

pub async fn run() {
    let (upper, mut mail) = crate::mailbox::<(&str, oneshot::Sender<String>)>();
    tokio::spawn(async move {
        while let Some((text, caller)) = mail.recv().await {
            caller.send(text.to_uppercase()).unwrap();
        }
    });
    let (caller, answer) = oneshot::channel();
    upper.send(("hello mosesaic", caller)).await.unwrap();
    println!("{}", answer.await.unwrap());
}
