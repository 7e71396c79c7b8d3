from app.platform import leases
from jobs import job

forget_old = job(leases.forget_old)
