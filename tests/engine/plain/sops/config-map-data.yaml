apiVersion: v1
kind: ConfigMap
metadata:
    name: flags
    namespace: shop
data:
    theme: light
    word: ENC[AES256_GCM,data:U8/Dn1xJXw==,iv:e+4vjUAufn8glXeMYQMui7l80eJtYkjDRwf+tAdt0II=,tag:142rQ6ID9yN8oVdbP04BlQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5IG5jT2t0QSBRR1ht
            dGRqQ2pZeTNVcE1mVXd3aHhpaC81NHVGNnJkb3hQT015OWdVdzFzCnVKaDZma0JJ
            Y0xQRUs1NDR4dFRSUmcvSGRRSS9NR1I0cDNXYVpmcldlQ2MKLS0tIDNSclVrU1dQ
            NWlnRzhWdHA2dHcxNUlnR3I3c2FFVW11cGl2aG11V2FxMlkKsVEsryPiwSWKaXsZ
            z0QiO7GrejebjeKTr9Ns1HEKWJiBwv66YQlV7MgOcucUwvy8MCQmHu91IkPHP5gk
            mO0jlg==
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIL9CccaZb6xDK9yqS46D00VcRZtNHBGYtAgr+ENXDbpa
    encrypted_regex: ^word$
    lastmodified: "2026-12-29T20:07:21Z"
    mac: ENC[AES256_GCM,data:mCckHCXAQtUkIVQmZ/fUHHZmidSLzYdzxjZ012vvtkq0M0n9EID/roSx+5icWk9gdAEpUX8/JHPx1/NyVch83lI4OD9pbw2iubJFCkq67DUoIsq8KlAl1fzIyKRmfGLBctevGlpArPRjCyEIQGzq1yZjdJzz0HLgFw789jyys1I=,iv:zvLRkt5mvwjSr+WENK22fifloS4MVqLdiO40FiSsvBE=,tag:O5GcjYvFLk9KgbGu/1OFYQ==,type:str]
    version: 3.13.1
