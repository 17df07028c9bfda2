-- Format 3: the agents, and what they were asked (agents.py).

CREATE TABLE agents (
    conversation TEXT PRIMARY KEY,
    time REAL NOT NULL, -- By the store's clock.
    acted_at REAL NOT NULL, -- By the machine's clock.
    worktree TEXT NOT NULL, -- Outside a repository, the working folder.
    state TEXT NOT NULL
);

CREATE TABLE prompts (
    conversation TEXT NOT NULL,
    turn INTEGER NOT NULL,
    time REAL NOT NULL, -- By the store's clock.
    asked_at REAL NOT NULL, -- By the machine's clock.
    path TEXT NOT NULL, -- The agent's worktree, so that the prompt can be forgotten with it.
    prompt TEXT NOT NULL,
    PRIMARY KEY (conversation, turn)
);
