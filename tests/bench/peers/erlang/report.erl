%% The line of JSON that the harness reads from a run.
-module(report).
-export([now_ns/0, print/3]).

now_ns() -> erlang:monotonic_time(nanosecond).

%% A tally is {Received, Sum, Address}.
print(Start, Tallies, Latencies) ->
    Elapsed = now_ns() - Start,
    {Counts, Sums, Addresses} = lists:unzip3(Tallies),
    io:format("{\"elapsed_ns\": ~w, \"received\": ~w, \"sum\": ~w, \"copies\": ~w, "
              "\"latencies_ns\": ~w}~n",
              [Elapsed, lists:sum(Counts), lists:sum(Sums), length(lists:usort(Addresses)),
               Latencies]).
