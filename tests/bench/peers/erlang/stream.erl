%% Every sender sends 1 to Count to every receiver.
-module(stream).
-export([run/1, send/2]).
-include("work.hrl").

run(#{agents := Agents, senders := Senders, count := Count, steps := Steps} = Scenario) ->
    Main = self(),
    Receive = fun() ->
        Main ! {tally, receiver(Senders * Count, Steps, 0, 0)},
        timer:sleep(infinity)
    end,
    %% The manual advises this for a process that may get a great deal of mail.
    Options = [link, {message_queue_data, off_heap}],
    Receivers = [spawn_opt(Receive, Options) || _ <- lists:seq(1, Agents)],
    Send = fun() -> receive go -> send(Receivers, Scenario) end end,
    Waiting = [spawn_link(Send) || _ <- lists:seq(1, Senders)],
    Start = report:now_ns(),
    send_to_all(Waiting, go),
    report:print(Start, [receive {tally, Tally} -> Tally end || _ <- Receivers], []).

%% Mailboxes have no bound, so it keeps two windows in flight.
send(Receivers, #{count := Count, window := Window, bytes := Bytes}) ->
    send_windows(Receivers, 0, Count, Window, binary:copy(<<"x">>, Bytes - 8)).

send_windows(Receivers, Sent, Count, Window, Filler) ->
    Last = min(Sent + Window, Count),
    send_values(Receivers, Sent + 1, Last, Filler),
    case Last of
        Count ->
            done;
        _ ->
            send_to_all(Receivers, {mark, self()}),
            [receive credit -> ok end || Sent > 0, _ <- Receivers],
            send_windows(Receivers, Last, Count, Window, Filler)
    end.

send_values(_, Value, Last, _) when Value > Last ->
    ok;
send_values(Receivers, Value, Last, <<>>) ->
    send_to_all(Receivers, Value),
    send_values(Receivers, Value + 1, Last, <<>>);
send_values(Receivers, Value, Last, Filler) ->
    send_to_all(Receivers, <<Value:64, Filler/binary>>),
    send_values(Receivers, Value + 1, Last, Filler).

send_to_all([], _) ->
    ok;
send_to_all([Receiver | Others], Message) ->
    Receiver ! Message,
    send_to_all(Others, Message).

receiver(Expected, _, Expected, Sum) ->
    {Expected, Sum, get(address)};
receiver(Expected, Steps, Received, Sum) ->
    receive
        Value when is_integer(Value) ->
            receiver(Expected, Steps, Received + 1, Sum + churn(Value, Steps));
        <<Value:64, _/binary>> = Large ->
            Received =:= 0 andalso keep(Large),
            receiver(Expected, Steps, Received + 1, Sum + Value);
        {mark, Sender} ->
            Sender ! credit,
            receiver(Expected, Steps, Received, Sum)
    end.

%% The id of a shared binary is its address. Keeping it stops a copy from reusing that.
keep(Large) ->
    put(first_large, Large),
    {binary, Binaries} = process_info(self(), binary),
    put(address, hd([Id || {Id, Size, _} <- Binaries, Size =:= byte_size(Large)])).
