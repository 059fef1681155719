return {
  version = "1.0.0",
  description = "Adds two numbers.",
  arguments = { a = "integer", b = { type = "integer", default = 1 } },
  call = function(args)
    assert(args.a >= 0, "a is negative")
    return args.a + args.b
  end,
}
