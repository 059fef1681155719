local stamp = {
  name = "stamp-lua",
  version = "1.0.0",
  description = "Adds its language and its count to each message.",
  state = { count = 0 },
}

function stamp:on_message(_, msg)
  self.state.count = self.state.count + 1
  return msg.text .. " lua:" .. self.state.count
end

return stamp
