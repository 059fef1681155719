%% Processes that wait for mail until the runtime is killed.
-module(idle).
-export([run/1]).

run(#{agents := Agents}) ->
    start(Agents),
    io:format("ready~n"),
    timer:sleep(infinity).

start(0) ->
    ok;
start(Left) ->
    spawn(fun() -> idler(0) end),
    start(Left - 1).

idler(Received) ->
    receive _ -> idler(Received + 1) end.
