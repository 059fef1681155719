%% A process sends at a fixed rate. Plain Erlang has no thread outside its schedulers to do that.
-module(latency).
-export([run/1]).
-include("work.hrl").

run(#{count := Count, rate := Rate, senders := Senders, steps := Steps} = Scenario) ->
    Probe = self(),
    process_flag(message_queue_data, off_heap),
    [spawn_link(fun() -> stream:send([Probe], Scenario#{count := 1 bsl 58}) end) || Senders > 0],
    Start = report:now_ns(),
    Due = fun(Value) -> Start + Value * 1000000000 div Rate end,
    spawn_link(fun() -> pace(Probe, Due, 1, Count) end),
    {Sum, Latencies} = probe(Due, Steps, Count, 0, []),
    report:print(Start, [{length(Latencies), Sum, 0}], Latencies).

pace(_, _, Value, Count) when Value > Count ->
    done;
pace(Probe, Due, Value, Count) ->
    case report:now_ns() < Due(Value) of
        true ->
            erlang:yield(),
            pace(Probe, Due, Value, Count);
        false ->
            Probe ! {paced, Value},
            pace(Probe, Due, Value + 1, Count)
    end.

probe(_, _, 0, Sum, Latencies) ->
    {Sum, Latencies};
probe(Due, Steps, Left, Sum, Latencies) ->
    case next_message() of
        {paced, Value} ->
            probe(Due, Steps, Left - 1, Sum + Value, [report:now_ns() - Due(Value) | Latencies]);
        {mark, Sender} ->
            Sender ! credit,
            probe(Due, Steps, Left, Sum, Latencies);
        Flood ->
            put(churned, churn(Flood, Steps)),
            probe(Due, Steps, Left, Sum, Latencies)
    end.

%% OTP 25 has no message priorities; a selective receive stands in for them.
next_message() ->
    receive
        {paced, _} = Urgent -> Urgent
    after 0 ->
        receive Any -> Any end
    end.
