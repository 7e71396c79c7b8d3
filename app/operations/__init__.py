"""An operation's life: planning, forecast, approval, applying, reflecting, and for some a proposal."""
