-- Checks hashline in headless Neovim, set up exactly as the manual says. scripts/test-editors runs it:
--   nvim --clean -n --headless -l check.lua docs/editors.md

local TIMEOUT_MS = 20000

local function contents(path)
  local file = assert(io.open(path, 'rb'))
  local text = file:read('*a')
  file:close()
  return text
end

local function assert_equal(actual, expected)
  assert(vim.deep_equal(actual, expected), ('expected %s, got %s'):format(vim.inspect(expected), vim.inspect(actual)))
end

local function eventually(look, expected)
  vim.wait(TIMEOUT_MS, function() return vim.deep_equal(look(), expected) end, 50)
  assert_equal(look(), expected)
end

--- Runs a command. Its own `wait` would keep Neovim from answering the daemon meanwhile.
local function hashline(args, stdin)
  local result
  vim.system({ 'hashline', unpack(args) }, { stdin = stdin }, function(done) result = done end)
  assert(vim.wait(TIMEOUT_MS, function() return result ~= nil end), 'hashline did not answer')
  assert(result.code == 0, result.stdout .. result.stderr)
  return result.stdout
end

--- The anchors and the lines that an agent reads.
local function agent_read(name)
  local anchors, lines = {}, {}
  for anchor, line in hashline({ 'read', name }):gmatch('(%w%w%w)│([^\n]*)') do
    table.insert(anchors, anchor)
    table.insert(lines, line)
  end
  return anchors, lines
end

--- Replaces one line as an agent, and says where the edit went.
local function agent_replace(name, line, text)
  local anchor = agent_read(name)[line]
  return vim.json.decode(hashline({ 'replace', name, anchor, anchor, '--json' }, text)).details.target
end

--- The same, while Neovim is stuck and answers nothing.
local function agent_replace_while_stuck(name, line, text)
  local script = 'a=$(hashline read "$1" | grep │ | sed -n "$2p" | cut -c1-3); echo "$3" | hashline replace "$1" $a $a'
  assert_equal(os.execute(("sh -ec '%s' - %s %d %s >/dev/null"):format(script, name, line, text)), 0)
end

local function buffer_lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

local function hinted_anchors()
  local anchors = {}
  for _, hint in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
    anchors[hint.inlay_hint.position.line + 1] = hint.inlay_hint.label:match('%w%w%w')
  end
  return anchors
end

local function open(name, lines)
  vim.fn.writefile(lines, name)
  vim.cmd.edit(name)
  eventually(function() return #hinted_anchors() end, #lines)
end

local function type_into(name)
  open(name, { 'one', 'two', 'three' })
  vim.cmd.normal('A typed')
  eventually(function() return select(2, agent_read(name))[1] end, 'one typed')
end

local function stop_daemon()
  hashline({ 'stop' })
  eventually(function() return #vim.lsp.get_clients() end, 0)
end

local function problems()
  return vim.tbl_map(function(problem) return problem.code end, vim.diagnostic.get(0))
end

local checks = {
  {
    "hints equal an agent's anchors",
    function()
      open('no-file-type', { 'one 🦀', '', 'same', 'same' })
      assert_equal(hinted_anchors(), (agent_read('no-file-type')))
    end,
  },
  {
    'hints come back after each reload',
    function()
      open('reloads.txt', { 'one', 'two' })
      for round = 1, 12 do
        agent_replace('reloads.txt', 2, round .. '\n')
        eventually(buffer_lines, { 'one', tostring(round) })
        eventually(hinted_anchors, (agent_read('reloads.txt')))
      end
    end,
  },
  {
    'an edit of a clean file goes to the disk, and is reloaded',
    function()
      open('clean.txt', { 'one', 'two' })
      assert_equal(agent_replace('clean.txt', 2, 'TWO\n'), 'disk')
      eventually(buffer_lines, { 'one', 'TWO' })
      eventually(hinted_anchors, (agent_read('clean.txt')))
      assert_equal(vim.bo.modified, false)
    end,
  },
  {
    'an edit of a dirty file goes to the buffer only',
    function()
      open('dirty.txt', { '🦀 one', 'two 🦀' })
      vim.cmd.normal('A typed')
      eventually(function() return select(2, agent_read('dirty.txt')) end, { '🦀 one typed', 'two 🦀' })
      assert_equal(agent_replace('dirty.txt', 2, 'é 2a\n2b\n'), 'buffer')
      assert_equal(buffer_lines(), { '🦀 one typed', 'é 2a', '2b' })
      assert_equal(contents('dirty.txt'), '🦀 one\ntwo 🦀\n')
      eventually(hinted_anchors, (agent_read('dirty.txt')))
    end,
  },
  {
    'lines that are added at the end of a dirty file arrive exactly, and are undone',
    function()
      type_into('append.txt')
      for _, added in ipairs({ { 'four', 'five' }, { '' } }) do
        local last = agent_read('append.txt')[3]
        hashline({ 'replace', 'append.txt', last, last }, 'three\n' .. table.concat(added, '\n') .. '\n')
        assert_equal(buffer_lines(), { 'one typed', 'two', 'three', unpack(added) })
        hashline({ 'undo', 'append.txt' })
        assert_equal(buffer_lines(), { 'one typed', 'two', 'three' })
      end
    end,
  },
  {
    'typing attaches again after the daemon has stopped',
    function()
      open('restart.txt', { 'one', 'two' })
      stop_daemon()
      vim.cmd.normal('A typed')
      eventually(function() return select(2, agent_read('restart.txt')) end, { 'one typed', 'two' })
      vim.cmd.normal('A on')
      eventually(function() return select(2, agent_read('restart.txt')) end, { 'one typed on', 'two' })
      assert_equal(agent_replace('restart.txt', 2, 'TWO\n'), 'buffer')
      assert_equal(buffer_lines(), { 'one typed on', 'TWO' })
    end,
  },
  {
    'an edit while the daemon restarts is saved with the typing',
    function()
      type_into('away.txt')
      stop_daemon()
      assert_equal(agent_replace('away.txt', 3, 'THREE\n'), 'disk')
      vim.cmd.normal('A on')
      eventually(buffer_lines, { 'one typed on', 'two', 'THREE' })
      vim.cmd('silent write!')
      assert_equal(contents('away.txt'), 'one typed on\ntwo\nTHREE\n')
    end,
  },
  {
    'a stuck Neovim blocks nobody, and gets the edit when it is back',
    function()
      type_into('stuck.txt')
      agent_replace_while_stuck('stuck.txt', 3, 'THREE')
      assert_equal(contents('stuck.txt'), 'one\ntwo\nTHREE\n')
      eventually(buffer_lines, { 'one typed', 'two', 'THREE' })
      vim.cmd('silent write!')
      assert_equal(contents('stuck.txt'), 'one typed\ntwo\nTHREE\n')
    end,
  },
  {
    'a clash is shown, and both sides are kept',
    function()
      type_into('clash.txt')
      agent_replace_while_stuck('clash.txt', 1, 'ONE')
      eventually(problems, { 'E_BUFFER_CONFLICT' })
      assert_equal(buffer_lines(), { 'one typed', 'two', 'three' })
      assert_equal(contents('clash.txt'), 'ONE\ntwo\nthree\n')
    end,
  },
}

local setup = assert(contents(arg[1]):match('```lua\n(.-)```'), 'the manual has no Lua block')
-- Neovim removes its temporary folder on exit.
local scratch = vim.fn.tempname()
vim.fn.mkdir(scratch .. '/work/.git', 'p')
vim.fn.chdir(scratch .. '/work')
vim.env.HASHLINE_HOME = scratch .. '/home'
vim.env.HASHLINE_SESSION = 'neovim-check'
assert(loadstring(setup))()
-- Neovim's own messages would run into the report.
vim.notify, _G.print = function() end, function() end

local failures = 0
for _, check in ipairs(checks) do
  local name, run = unpack(check)
  local passed, failure = pcall(run)
  io.write(passed and ('ok    %s\n'):format(name) or ('FAIL  %s\n      %s\n'):format(name, failure))
  failures = failures + (passed and 0 or 1)
end
for _, client in ipairs(vim.lsp.get_clients()) do
  client:stop()
end
hashline({ 'stop' })
vim.cmd.cquit({ count = math.min(failures, 1), bang = true })
