-- Invented articles for an invented company.
insert into articles (id, title, body) values
('KB-1', 'VPN down or timing out (invented sample)',
 'If the VPN client hangs on Connecting or times out, quit it fully and check that a web page loads without it. Open the client again, choose the Backup gateway and sign in. Hotel and guest networks often block the tunnel, so try a phone hotspot. If it still does not connect, send us the error message and the time that it appeared.'),
('KB-2', 'Reset a forgotten password (invented sample)',
 'Choose "Forgot password" on the sign-in page and confirm with your second factor. A new password needs at least 14 characters. After five wrong attempts your account is locked for 15 minutes, and then unlocks by itself. We never ask for your password.'),
('KB-3', 'Two-factor authenticator on a new phone (invented sample)',
 'Sign in with one of your backup codes, open Security settings and choose "Add authenticator". Scan the QR code with the new phone, then remove the old one. If you have lost both the phone and the backup codes, we reset two-factor authentication (2FA, MFA) after a short video call.'),
('KB-4', 'Office Wi-Fi (invented sample)',
 'Join the wireless network named Staff with your work account. If the wifi keeps dropping, forget the network, join it again and accept the certificate. Visitors use the Guest network; reception has the code for the day.'),
('KB-5', 'Printer setup and stuck print jobs (invented sample)',
 'Add the printer named FollowMe in your system settings, print to it, and tap your badge on any printer to release the job. If a job is stuck, clear the queue and print again. Report a paper jam or empty toner with the number on the label.'),
('KB-6', 'Email not syncing or mailbox full (invented sample)',
 'Check whether new mail arrives in the browser. If it does, remove the account from your mail app and add it again. A full mailbox cannot send or receive email: empty Deleted Items and archive messages with large attachments.'),
('KB-7', 'Install software or request a licence (invented sample)',
 'Open the Self Service app to install approved software; it needs no admin rights. For a program that is not listed, or a paid license, send us its name, what you need it for and your manager''s approval.'),
('KB-8', 'Lost, stolen or broken laptop (invented sample)',
 'Tell us at once if a laptop is lost or stolen, so that we can lock it and end its sessions. For a broken screen, keyboard or battery, bring it to the IT desk and take a spare. Files in your synced folders appear on the spare when you sign in.');
