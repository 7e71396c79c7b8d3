from app.webhooks import delivery, service
from jobs import job

deliver_due = job(delivery.deliver_due)
forget_old = job(service.forget_old)
