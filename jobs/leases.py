from app.leases import service
from jobs import job

forget_old = job(service.forget_old)
