from app.platform import outbox
from app.webhooks import delivery
from jobs import job

deliver_due = job(delivery.deliver_due)
forget_old = job(outbox.forget_old)
