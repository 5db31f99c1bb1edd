<?xml version="1.0" encoding="UTF-8"?>
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <focus><focusNew>yes</focusNew><followMouse>no</followMouse></focus>
  <placement><policy>Smart</policy><center>yes</center></placement>
  <theme>
    <name>Clearlooks</name>
    <titleLayout>LIMC</titleLayout>
    <keepBorder>no</keepBorder>
    <animateIconify>no</animateIconify>
  </theme>
  <desktops><number>1</number></desktops>
  <resize><popupShow>Never</popupShow></resize>
  <menu><file>/dev/null</file></menu>
  <keyboard>
    <keybind key="A-F4"><action name="Close"/></keybind>
    <!-- A step releases Alt at once, so there is no list to choose from: this one goes back to the last window. -->
    <keybind key="A-Tab">
      <action name="NextWindow"><interactive>no</interactive><dialog>none</dialog><bar>no</bar></action>
    </keybind>
    <keybind key="A-S-Tab">
      <action name="PreviousWindow"><interactive>no</interactive><dialog>none</dialog><bar>no</bar></action>
    </keybind>
  </keyboard>
  <mouse>
    <doubleClickTime>500</doubleClickTime>
    <!-- A binding in "Client" would hold back each press until Openbox has seen it. On a loaded machine that parts a
         double click, and lets a ping overtake a drag. So the worker focuses the window that it clicks. -->
    <context name="Titlebar">
      <mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
      <mousebind button="Left" action="Drag"><action name="Move"/></mousebind>
      <mousebind button="Left" action="DoubleClick"><action name="ToggleMaximize"/></mousebind>
    </context>
    <context name="Top Left Right Bottom TLCorner TRCorner BLCorner BRCorner">
      <mousebind button="Left" action="Drag"><action name="Resize"/></mousebind>
    </context>
    <context name="Iconify"><mousebind button="Left" action="Click"><action name="Iconify"/></mousebind></context>
    <context name="Maximize">
      <mousebind button="Left" action="Click"><action name="ToggleMaximize"/></mousebind>
    </context>
    <context name="Close"><mousebind button="Left" action="Click"><action name="Close"/></mousebind></context>
  </mouse>
  <applications>
    <application type="normal"><maximized>yes</maximized><decor>{decorated}</decor><focus>yes</focus></application>
    <!-- A page's coordinates are then the screen's. -->
    <application class="Chromium*" type="normal"><decor>no</decor></application>
    <application type="dialog"><focus>yes</focus></application>
  </applications>
</openbox_config>
